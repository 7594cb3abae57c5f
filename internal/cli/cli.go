// Package cli is the ecscap command. Each package below it has the flags of a command and what it prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"cfn-ecs-capacity/internal/cli/account"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/cli/demo"
	"cfn-ecs-capacity/internal/cli/input"
	"cfn-ecs-capacity/internal/cli/migrate"
	"cfn-ecs-capacity/internal/cli/serve"
	"cfn-ecs-capacity/internal/cli/try"
	"cfn-ecs-capacity/internal/cli/validate"
	"cfn-ecs-capacity/internal/version"
)

// The exit codes.
const (
	exitOK     = 0
	exitFailed = 1
	exitUsage  = 2
)

func init() { cobra.EnableCommandSorting = false }

// Main runs a command line, given without the program's name, and returns the exit code.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot(stdout, stderr)
	if len(args) == 0 {
		root.SetOut(stderr)
		root.HelpFunc()(root, nil)
		return exitUsage
	}
	// Whatever fails before a command has started is a mistake in the command line.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	fmt.Fprintf(stderr, "%s: %v\n", cmd.CommandPath(), err)
	if !started || errors.As(err, new(console.UsageError)) {
		fmt.Fprintf(stderr, "See '%s --help'.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailed
}

func newRoot(stdout, stderr io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:  "ecscap",
		Long: "ecscap is the companion of the CloudFormation resource types for ECS capacity.",
		Example: `  ecscap demo
  ecscap try hosts.yml --then InstanceType=m7i.large
  ecscap status`,
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(input.WithoutValue)
	addGroup(root, "Without an AWS account:", demo.Command(), validate.Command(), try.Command(), serve.Command(), account.Package())
	addGroup(root, "In your AWS account:", account.Install(), account.Uninstall(),
		account.Doctor(), account.Snapshot(), migrate.Command(), account.Status(), account.Release())
	addVersion(root)
	root.InitDefaultHelpFlag()
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		if cmd.Flags().SortFlags = false; cmd.Name() == "help" {
			cmd.Args = func(_ *cobra.Command, topic []string) error { _, _, err := root.Find(topic); return err }
		}
	}
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// addVersion adds the command and the flag. Cobra's own flag takes a template to word, and text/template would keep every
// method of the SDK's clients in the binary.
func addVersion(root *cobra.Command) {
	printVersion := func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "ecscap", version.Version) }
	root.AddCommand(&cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, Run: printVersion})
	asked := root.Flags().Bool("version", false, "print the version")
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if !*asked {
			return console.Usagef("name a command")
		}
		printVersion(cmd, args)
		return nil
	}
}
