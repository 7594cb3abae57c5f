// Package ecscap is the ecscap command: its subcommands, their flags and what they print.
package ecscap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"cfn-ecs-capacity/internal/schema"
	"cfn-ecs-capacity/internal/version"
)

// The exit codes.
const (
	exitOK     = 0
	exitFailed = 1
	exitUsage  = 2
)

// command is one subcommand.
type command struct {
	// operands is what follows the name in the usage line. A command without it accepts none.
	name, operands string
	// summary is one line for the list of commands, and details the rest of the command's own help.
	summary, details string
	// define declares the flags, and returns what to run once they are parsed.
	define func(*pflag.FlagSet) action
}

// action does a command's work.
type action func(ctx context.Context, c console, operands []string) error

// commands lists the subcommands in the order of the help.
var commands = []command{demoCommand, validateCommand, tryCommand, serveCommand, statusCommand, releaseCommand, versionCommand}

var versionCommand = command{
	name: "version", summary: "Print the version",
	define: func(*pflag.FlagSet) action {
		return func(_ context.Context, c console, _ []string) error {
			fmt.Fprintln(c.out, "ecscap", version.Version)
			return nil
		}
	},
}

// console is where a command prints: its result to out, and anything about the run itself to err.
type console struct{ out, err io.Writer }

// usageError is a mistake in the command line, as opposed to one in what it names.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs a command line, given without the program's name, and returns the exit code.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		printOverview(stderr)
		return exitUsage
	}
	switch {
	case args[0] == "--version":
		args = []string{"version"}
	case isHelp(args[0]) && (len(args) == 1 || isHelp(args[1])):
		printOverview(stdout)
		return exitOK
	case isHelp(args[0]):
		args = []string{args[1], "--help"}
	}
	cmd, err := findCommand(args[0])
	if err != nil {
		return conclude(stderr, "ecscap", err)
	}
	return conclude(stderr, "ecscap "+cmd.name, cmd.run(ctx, console{stdout, stderr}, args[1:]))
}

func isHelp(arg string) bool { return arg == "help" || arg == "--help" || arg == "-h" }

func conclude(stderr io.Writer, program string, err error) int {
	if err == nil {
		return exitOK
	}
	fmt.Fprintf(stderr, "%s: %v\n", program, err)
	if errors.As(err, new(usageError)) {
		fmt.Fprintf(stderr, "See '%s --help'.\n", program)
		return exitUsage
	}
	return exitFailed
}

func findCommand(name string) (command, error) {
	var names []string
	for _, cmd := range commands {
		if cmd.name == name {
			return cmd, nil
		}
		names = append(names, cmd.name)
	}
	if strings.HasPrefix(name, "-") {
		return command{}, usagef("the command comes first, then flags such as %s", name)
	}
	return command{}, usagef("there is no command %q%s", name, suggestion(name, names))
}

// suggestion ends a message about a wrong name with the name that was probably meant, if any.
func suggestion(wrong string, names []string) string {
	if nearest, near := schema.Nearest(wrong, names); near {
		return "; did you mean " + nearest + "?"
	}
	return ""
}

func (cmd command) run(ctx context.Context, c console, args []string) error {
	flags := pflag.NewFlagSet(cmd.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	act := cmd.define(flags)
	switch err := flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		cmd.printHelp(c.out, flags)
		return nil
	case err != nil:
		return usageError{err}
	case cmd.operands == "" && flags.NArg() > 0:
		return usagef("it takes no arguments, but was given %q", flags.Arg(0))
	}
	return act(ctx, c, flags.Args())
}

func (cmd command) synopsis() string { return strings.TrimSpace(cmd.name + " " + cmd.operands) }

func (cmd command) printHelp(w io.Writer, flags *pflag.FlagSet) {
	fmt.Fprintf(w, "Usage: ecscap %s\n\n%s.\n", cmd.synopsis(), cmd.summary)
	if cmd.details != "" {
		fmt.Fprintf(w, "\n%s\n", cmd.details)
	}
	if flags.HasFlags() {
		const switchValues = "[=true|false]"
		blank := strings.Repeat(" ", len(switchValues))
		fmt.Fprintf(w, "\nFlags:\n%s", strings.ReplaceAll(flags.FlagUsagesWrapped(lineWidth), switchValues, blank))
	}
}

func printOverview(w io.Writer) {
	fmt.Fprint(w, "ecscap is the companion of the CloudFormation resource types for ECS capacity.\n\nUsage: ecscap COMMAND\n\n")
	width := 0
	for _, cmd := range commands {
		width = max(width, len(cmd.synopsis()))
	}
	for _, cmd := range commands {
		fmt.Fprintf(w, "  %-*s  %s\n", width, cmd.synopsis(), cmd.summary)
	}
	fmt.Fprint(w, "\n'ecscap COMMAND --help' lists a command's flags.\n")
}
