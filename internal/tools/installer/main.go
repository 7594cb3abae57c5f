// Command installer is the Makefile's way to package and install the project.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"cfn-ecs-capacity/internal/install/archive"
	"cfn-ecs-capacity/internal/tools/install"
)

const usage = "usage: installer [-org NAME] [-version VERSION] [-yes] [-check] schemas | policies | dist [OS/ARCH...] | submit [KEY=VALUE...] | uninstall"

var (
	namespace = flag.String("org", "Org", "the first part of the types' names")
	version   = flag.String("version", "dev", "the version that make build gave the binaries")
	yes       = flag.Bool("yes", false, "do not ask before changing the account")
	check     = flag.Bool("check", false, "with policies: write nothing, and fail if template.yml is out of date")
)

func main() {
	flag.Parse()
	if err := run(context.Background(), flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, command string) error {
	org, err := archive.ParseOrg(*namespace)
	if err != nil {
		return fmt.Errorf("ORG: %w", err)
	}
	switch command {
	case "schemas":
		for _, t := range archive.Types(org) {
			err = errors.Join(err, install.WriteSchema(t, "_build/schemas"))
		}
		return err
	case "policies":
		return install.Policies(*check)
	case "dist":
		return install.Dist(ctx, org, *version, flag.Args()[1:], os.Stdout)
	case "submit", "uninstall":
		account, err := install.Connect(ctx, *yes)
		if err != nil {
			return err
		}
		if command == "submit" {
			return install.Submit(ctx, account, org, *version, flag.Args()[1:])
		}
		return account.Uninstall(ctx)
	}
	return errors.New(usage)
}
