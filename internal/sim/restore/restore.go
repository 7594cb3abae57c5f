// Package restore loads a snapshot into a simulated account, as state: no call is replayed.
package restore

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/dynamo"
	"cfn-ecs-capacity/internal/sim/stack"
)

// Into loads a snapshot into an empty account whose clock starts at the snapshot's time. What is not played as it would
// go on in AWS goes to the runner's notes. The account refers to the inventory, and never changes it.
func Into(account *sim.Account, runner *stack.Runner, inv *inventory.Inventory) error {
	if inv.Account == "" || inv.Region == "" || inv.TakenAt.IsZero() {
		return errors.New("it must have an account, a region and a takenAt")
	}
	if err := checkKnown(inv, runner.Note); err != nil {
		return err
	}
	g := account.Gateway
	g.Partition, g.Region, g.AccountID = cmp.Or(inv.Partition, g.Partition), inv.Region, inv.Account
	// A snapshot of a simulated account has the names and tokens that the same seed would draw again.
	g.Rand = rand.New(rand.NewPCG(g.Rand.Uint64(), uint64(inv.TakenAt.UnixNano()))) //nolint:gosec // Runs must repeat.
	if err := account.Compute.Restore(inv, runner.Note); err != nil {
		return err
	}
	if err := cmp.Or(account.Scaling.Restore(inv, runner.Note), restoreLedger(account, inv, runner.Note)); err != nil {
		return err
	}
	return runner.Restore(inv)
}

// needed are the parts without which a result could be wrong about hosts or tasks.
var needed = []inventory.Part{
	inventory.PartClusters, inventory.PartProviders, inventory.PartContainerInstances, inventory.PartServices, inventory.PartTasks,
	inventory.PartTaskDefinitions, inventory.PartGroups, inventory.PartHooks, inventory.PartWarmPool, inventory.PartInstances,
	inventory.PartLaunchTemplates, inventory.PartLaunchConfigurations, inventory.PartStacks,
}

func checkKnown(inv *inventory.Inventory, note func(string)) error {
	for _, u := range inv.Unknown {
		what := string(u.Part)
		if u.Of != "" {
			what += " of " + u.Of
		}
		what += " could not be read (" + strings.TrimSpace(u.Action+" "+u.Reason) + ")"
		if slices.Contains(needed, u.Part) || u.Part == inventory.PartLedger && usesTypes(inv) {
			return fmt.Errorf("its %s, so no result could be trusted: take it again with that permission", what)
		}
		note("The snapshot's " + what + ". The simulated account has none.")
	}
	if len(inv.Only) > 0 {
		note("The snapshot has only these clusters: " + strings.Join(inv.Only, ", ") + ".")
	}
	if inv.Salt == "" {
		note("The snapshot has no salt, so a change to what it holds as a digest, such as user data, is not seen.")
	}
	return nil
}

func usesTypes(inv *inventory.Inventory) bool {
	return slices.ContainsFunc(inv.Stacks, func(s inventory.Stack) bool {
		return slices.ContainsFunc(s.Resources, func(r inventory.Resource) bool { _, ours := template.SchemaOf(r.Type); return ours })
	})
}

func restoreLedger(account *sim.Account, inv *inventory.Inventory, note func(string)) error {
	if inv.Ledger == nil {
		if inv.Knows(inventory.PartLedger, "") {
			note("This project's types are not installed in the snapshot's account. Here they are.")
		}
		return nil
	}
	text := func(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }
	number := func(n int64) types.AttributeValue {
		return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
	}
	for _, r := range inv.Ledger.Records {
		item := dynamo.Item{"pk": text(r.Partition), "sk": text(r.Name), "rev": number(r.Revision), "format": number(ledger.Format), "data": text(string(r.Data))}
		if !r.Expires.IsZero() {
			item["expires"] = number(r.Expires.Unix())
		}
		if err := account.Dynamo.Restore(sim.LedgerTable, item); err != nil {
			return fmt.Errorf("ledger record %q %q: %w", r.Partition, r.Name, err)
		}
		if r.Resource != nil && !r.Resource.Ended {
			note(fmt.Sprintf("An operation on the %s %s had not ended. Only the steward goes on with it here.", r.Resource.Type, r.Name))
		}
	}
	return nil
}
