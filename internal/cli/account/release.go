package account

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/steward"
)

// Release returns ecscap release.
func Release() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release TYPE ID",
		Short: "Forget a resource that its stack has retained",
		Long: `Ends the ledger's claim on a resource, and changes nothing else in AWS. The steward then leaves it
alone, and another stack can import or adopt it. TYPE and ID are as 'ecscap status' shows them.

It is for a resource that no stack has any more. To take one out of a stack, set OnDelete: RELEASE.`,
		Example:   `  ecscap release ClusterCapacityProvider 'shop|blue'`,
		ValidArgs: schema.Names(),
		Args:      cobra.ArbitraryArgs,
	}
	account := accountFlags(cmd.Flags())
	force := cmd.Flags().Bool("force", false, "also during an operation or the steward's work, which is then not put back")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 2 {
			return console.Usagef("give a type and an identifier, as 'ecscap status' shows them")
		}
		typeName := args[0]
		if s, ok := schema.For(typeName); ok {
			typeName = s.Name
		} else if typeName != resource.NativeGroup {
			return console.Usagef("%q is not one of the types %s", args[0], strings.Join(schema.Names(), ", "))
		}
		return release(cmd.Context(), cmd.OutOrStdout(), account, typeName, args[1], *force)
	}
	return cmd
}

func release(ctx context.Context, w io.Writer, account *account, typeName, id string, force bool) error {
	api, err := account.connect(ctx)
	if err != nil {
		return err
	}
	if err := checkReleasable(ctx, api, typeName, id, force); err != nil {
		return err
	}
	record, err := resource.Forget(ctx, api, typeName, id, force)
	if err != nil {
		return awsapi.Explain(err)
	}
	if account.json {
		return console.PrintJSON(w, resourceStatus{
			Stack: record.Owner.Stack(), StackID: record.Owner.StackID, LogicalID: record.Owner.LogicalID, Type: typeName, ID: id, State: "released",
		})
	}
	fmt.Fprintf(w, "Released %s %s, which was %s. Nothing else in AWS has changed.\n", typeName, id, record.Owner)
	return nil
}

// checkReleasable keeps the record of hosts that the steward has set to DRAINING from being forgotten.
func checkReleasable(ctx context.Context, api *awsapi.Clients, typeName, id string, force bool) error {
	resources, err := steward.Resources(ctx, api)
	if err != nil {
		return err
	}
	var ids []string
	for _, r := range slices.DeleteFunc(resources, func(r steward.Resource) bool { return r.Type != typeName }) {
		if ids = append(ids, r.ID); r.ID != id {
			continue
		}
		if work := r.Notes.Value.Work; work != nil && !force {
			return fmt.Errorf("the steward is %s on %s %s: let it finish, or use --force", work.Kind, typeName, id)
		}
		return nil
	}
	return fmt.Errorf("in %s, the ledger has no %s %q%s", api.Config.Region, typeName, id, schema.Suggestion(id, ids))
}
