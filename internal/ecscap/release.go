package ecscap

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/schema"
	"cfn-ecs-capacity/internal/steward"
)

var releaseCommand = command{
	name: "release", operands: "TYPE ID",
	summary: "Forget a resource that its stack has retained",
	details: `Ends the ledger's claim on a resource, and changes nothing else in AWS. The steward then leaves it
alone, and another stack can import or adopt it. TYPE and ID are as 'ecscap status' shows them:

  ecscap release ClusterCapacityProvider 'shop|blue'

It is for a resource that no stack has any more. To take one out of a stack, set OnDelete: RELEASE.`,
	define: func(flags *pflag.FlagSet) action {
		account := accountFlags(flags)
		force := flags.Bool("force", false, "also during an operation or the steward's work, which is then not put back")
		return func(ctx context.Context, c console, operands []string) error {
			if len(operands) != 2 {
				return usagef("give a type and an identifier, as 'ecscap status' shows them")
			}
			s, ok := schema.For(operands[0])
			if !ok {
				return usagef("%q is not one of the types %s", operands[0], strings.Join(schema.Names(), ", "))
			}
			return release(ctx, c.out, account, s.Name, operands[1], *force)
		}
	},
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
		return printJSON(w, resourceStatus{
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
	return fmt.Errorf("in %s, the ledger has no %s %q%s", api.Config.Region, typeName, id, suggestion(id, ids))
}
