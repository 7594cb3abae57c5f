// Command ecscap checks and rehearses templates without an AWS account, and looks into stack operations with one.
package main

import (
	"context"
	"os"

	"cfn-ecs-capacity/internal/cli"
)

func main() {
	os.Exit(cli.Main(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}
