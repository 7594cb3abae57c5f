// Command ecscap checks and rehearses templates without an AWS account, and looks into stack operations with one.
package main

import (
	"context"
	"os"

	"cfn-ecs-capacity/internal/ecscap"
)

func main() {
	os.Exit(ecscap.Main(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}
