package account

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/cli/input"
	"cfn-ecs-capacity/internal/install"
	"cfn-ecs-capacity/internal/install/archive"
	"cfn-ecs-capacity/internal/version"
)

const aboutArchive = `ARCHIVE is ecs-capacity.zip or the folder that comes out of it, by default the one that this
program is in. Its checksums are verified first.`

// Install returns ecscap install.
func Install() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install [ARCHIVE]",
		Short: "Install or upgrade the types in your account",
		Long: `Installs the registry types, the custom resources and the steward in one account and Region, over any
version that is there. It names both and asks first. If it stops halfway, run it again.

` + aboutArchive,
		Example: `  ecscap install --org Acme -p 'PassableRoleArns=arn:aws:iam::111122223333:role/ecs-host-*'
  ecscap install ecs-capacity.zip --profile production --region eu-west-1 --yes`,
	}
	source := archiveFlags(cmd, "add this `NAMESPACE`, as Acme for Acme::ECS::*, to those installed; repeatable")
	parameters := input.Parameters{}
	cmd.Flags().VarP(parameters, "parameter", "p", "set a parameter, as `KEY=VALUE`; one left out keeps its value; repeatable")
	connect := installerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		contents, orgs, err := source(args)
		if err != nil {
			return err
		}
		account, err := connect(cmd.Context())
		if err != nil {
			return err
		}
		return account.Install(cmd.Context(), install.Request{Contents: contents, Orgs: orgs, Parameters: parameters})
	}
	return cmd
}

// Uninstall returns ecscap uninstall.
func Uninstall() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove the types from your account",
		Long: `Removes the installation from one account and Region, with the types of every namespace, and keeps the
ledger's table. It refuses while resources use the types, and asks first. If it stops halfway, run it again.`,
		Example: `  ecscap uninstall --profile production --region eu-west-1`,
		Args:    cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	connect := installerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		account, err := connect(cmd.Context())
		if err != nil {
			return err
		}
		return account.Uninstall(cmd.Context())
	}
	return cmd
}

// Package returns ecscap package.
func Package() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "package [ARCHIVE] --out DIR",
		Short: "Write the files that install the types as a StackSet",
		Long: `Writes template.yml, which registers the types in your namespaces, and the packages that it reads from
a bucket. Copy the folder to the top of each Region's bucket.

` + aboutArchive,
		Example: `  ecscap package --org Acme --out upload`,
	}
	source := archiveFlags(cmd, "register the types in this `NAMESPACE`, as Acme for Acme::ECS::*; repeatable")
	out := cmd.Flags().String("out", "", "write the files into `DIR`, which must be new or empty")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *out == "" {
			return console.Usagef("give --out, the folder to write")
		}
		if entries, _ := os.ReadDir(*out); len(entries) > 0 {
			return fmt.Errorf("%s is not empty: give --out a new folder", *out)
		}
		contents, orgs, err := source(args)
		if err != nil {
			return err
		}
		if len(orgs) == 0 {
			orgs = contents.Orgs
		}
		deployable, err := contents.In(orgs...)
		if err != nil {
			return err
		}
		for _, file := range deployable.Files() {
			if err := file.Write(*out); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), filepath.Join(*out, file.Name))
		}
		return nil
	}
	return cmd
}

// archiveFlags declares --org, and returns what reads it and the archive that the arguments name.
func archiveFlags(cmd *cobra.Command, usage string) func(args []string) (*archive.Contents, []archive.Org, error) {
	names := cmd.Flags().StringSlice("org", nil, usage)
	return func(args []string) (contents *archive.Contents, orgs []archive.Org, err error) {
		for _, name := range *names {
			org, err := archive.ParseOrg(name)
			if err != nil {
				return nil, nil, console.Usagef("--org: %w", err)
			}
			orgs = append(orgs, org)
		}
		if orgs, err = archive.Distinct(orgs); err != nil {
			return nil, nil, console.Usagef("--org: %w", err)
		}
		if contents, err = openArchive(args); err == nil && contents.Version != version.Version {
			err = fmt.Errorf("this is ecscap %s, and the archive is %s: run the %s* that it holds", version.Version, contents.Version, archive.CommandPrefix)
		}
		return contents, orgs, err
	}
}

func openArchive(args []string) (*archive.Contents, error) {
	for _, arg := range args {
		if key, _, paired := strings.Cut(arg, "="); paired && !strings.ContainsAny(key, `./\`) {
			return nil, console.Usagef("%s=... is no archive: give each KEY=VALUE a -p of its own, and the namespace --org", key)
		}
	}
	switch len(args) {
	case 0:
	case 1:
		return archive.Open(args[0])
	default:
		return nil, console.Usagef("name at most one archive")
	}
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return nil, err
	}
	contents, err := archive.Open(filepath.Dir(program))
	if errors.Is(err, archive.ErrNoArchive) {
		return nil, console.Usagef("name the release archive, %s.zip, which make dist builds: this program is not in its folder", archive.Folder)
	}
	return contents, err
}

// installerFlags declares the flags of a command that changes the installation, and returns what connects by them.
func installerFlags(cmd *cobra.Command) func(context.Context) (*install.Account, error) {
	var a account
	a.declare(cmd.Flags())
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask; without a terminal, nothing is changed otherwise")
	return func(ctx context.Context) (*install.Account, error) {
		env, err := a.environment(ctx)
		if err != nil {
			return nil, err
		}
		return install.Connect(ctx, env, install.User{
			Out: cmd.OutOrStdout(), Confirm: install.Ask(cmd.InOrStdin(), cmd.OutOrStdout(), *yes, "--yes"),
			Spell: func(parameters []string) string { return "-p '" + strings.Join(parameters, "' -p '") + "'" },
		})
	}
}
