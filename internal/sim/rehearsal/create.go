package rehearsal

import (
	"fmt"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/stack"
)

// CreateIn creates the plan's stacks in an account and leaves them standing, with the stand-ins of a trial but with no
// steward and no verdict. It returns the trial's notes.
func (p Plan) CreateIn(account *sim.Account) (notes []string, err error) {
	stacks := stack.New(account.Gateway, stack.Options{StandInImports: true, Exports: p.Values, Store: p.Values})
	account.Compute.UseStacks(stacks)
	t := &trial{Account: &Account{Account: account, Stacks: stacks}, Plan: p, untagged: func() []string { return nil }}
	if err := t.prepare(p.Deployments); err != nil {
		return nil, err
	}
	for _, d := range p.Deployments {
		if err := stacks.Create(d.Stack, d.Input).Err(); err != nil {
			return t.notes(false), fmt.Errorf("%s: %w", d.Source, err)
		}
	}
	return t.notes(false), nil
}
