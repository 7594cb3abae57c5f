package account

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/inventory"
)

// Snapshot returns ecscap snapshot.
func Snapshot() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot [CLUSTER...]",
		Short: "Print clusters, their capacity, services and stacks as JSON",
		Long: `Reads the named clusters, or all in the Region, with their providers, groups, hosts, services, scaling and
the stacks that hold them, and prints one JSON document. It changes nothing. User data, environment values,
secrets and other free text are left out or replaced by digests.`,
		Example: `  ecscap snapshot > account.json
  ecscap snapshot shop --profile production --region eu-west-1 > shop.json`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var source Source
	source.declare(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, clusters []string) error {
		inv, err := source.Inventory(cmd, clusters)
		if err != nil {
			return err
		}
		printGaps(cmd.ErrOrStderr(), inv)
		return inv.Save(cmd.OutOrStdout())
	}
	return cmd
}

func printGaps(w io.Writer, inv *inventory.Inventory) {
	console.PrintList(w, "Some of the account could not be read, and the snapshot marks it as unknown:", gapsOf(inv.Unknown))
	if len(inv.Clusters) == 0 && inv.Knows(inventory.PartClusters, "") {
		fmt.Fprintf(w, "Account %s has no cluster in %s.\n", inv.Account, inv.Region)
	}
}
