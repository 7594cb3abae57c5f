// Command installer is the Makefile's way to package and install the project.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"cfn-ecs-capacity/internal/tools/install"
)

const usage = "usage: installer [-org NAME] [-yes] [-check] schemas | policies | dist VERSION | submit [KEY=VALUE...] | uninstall"

var (
	namespace = flag.String("org", "Org", "the first part of the types' names")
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
	org, err := install.ParseOrg(*namespace)
	if err != nil {
		return err
	}
	switch command {
	case "schemas":
		for _, t := range org.Types() {
			err = errors.Join(err, t.WriteSchema("_build/schemas"))
		}
		return err
	case "policies":
		return install.Policies(*check)
	case "dist":
		return install.Dist(ctx, org, flag.Arg(1), os.Stdout)
	case "submit", "uninstall":
		account, err := install.Connect(ctx, os.Stdout, install.Ask(os.Stdin, *yes))
		if err != nil {
			return err
		}
		if command == "submit" {
			return account.Submit(ctx, org, flag.Args()[1:])
		}
		return account.Uninstall(ctx)
	}
	return errors.New(usage)
}
