package migrate

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/inventory"
)

func (m *migration) printNothing(w io.Writer, notes []string) {
	console.PrintList(w, "Notes:", notes)
	if slices.ContainsFunc(m.resources(), func(r inventory.Resource) bool { _, ours := template.SchemaOf(r.Type); return ours }) {
		fmt.Fprintf(w, "%s is migrated already. Nothing was written.\n", m.root.deployed.Name)
	} else {
		fmt.Fprintf(w, "%s has nothing to convert. Nothing was written.\n", m.root.deployed.Name)
	}
}

func (m *migration) print(w io.Writer, a *attempt) {
	if a.Prepared {
		fmt.Fprint(w, "Step 1 is deployed already, so only step 2 is left.\n\n")
	}
	console.PrintList(w, "What changes:", a.Changes)
	console.PrintList(w, "Notes:", slices.Concat(a.Notes, m.notes(a)))
	fmt.Fprintln(w, "Rehearsed on a simulated copy of the account:")
	for _, line := range a.results {
		fmt.Fprintln(w, " ", line)
	}
	fmt.Fprintln(w, "\nWritten:")
	for _, s := range a.steps {
		for _, o := range s.outputs {
			fmt.Fprintln(w, " ", within(m.out, o))
		}
	}
	fmt.Fprintln(w)
	console.PrintWrapped(w, "", m.installation(a))
	fmt.Fprintf(w, "\nDeploy in account %s, and afterwards keep step 2 as the stack's source:\n\n%s\n", m.inv.Account, m.commands(a))
}

func (m *migration) installation(a *attempt) string {
	switch {
	case !m.inv.Knows(inventory.PartLedger, ""):
		return "Whether the types are installed could not be read. Step 2 needs " + strings.Join(a.Types, ", ") + "."
	case m.inv.Ledger == nil:
		return "The types are not installed in " + m.inv.Region + ". Install them before step 2: see docs/install.md."
	}
	return "The types' ledger is in " + m.inv.Region + ". Step 2 needs " + strings.Join(a.Types, ", ") + "."
}

// notes tell what may change between the rehearsal and the deployment.
func (m *migration) notes(a *attempt) []string {
	var notes, stored []string
	for _, s := range m.stacks {
		for _, p := range s.Parameters {
			if p.Resolved != "" && !strings.HasPrefix(p.Resolved, "ami-") && !slices.Contains(stored, p.Key) {
				stored = append(stored, p.Key)
			}
		}
	}
	if len(stored) > 0 {
		notes = append(notes, "Each step reads "+strings.Join(stored, ", ")+" from SSM again, and the rehearsal took the deployed "+
			"values. If one has changed since, deploy the stack as it is first, and run this command again.")
	}
	for _, g := range m.groups() {
		if len(g.Schedules) > 0 {
			notes = append(notes, "Step 2 sets the declared MinSize and MaxSize of "+g.Name+". Deploy it while no scheduled action has moved them.")
		}
	}
	if len(a.untagged) > 0 {
		notes = append(notes, "A command sets the roles' tag on "+strings.Join(a.untagged, ", ")+", because this stack cannot do that without risk to hosts.")
	}
	return notes
}
