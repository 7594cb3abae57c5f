package install

import (
	"context"
	"fmt"

	"cfn-ecs-capacity/internal/engine/ledger"
)

// The parameter that says whether the stack holds the ledger's table, and its values.
const (
	tableParameter = "LedgerTable"
	createTable    = "CREATE"
	existingTable  = "EXISTING"
)

// checkTable refuses what would end with no table, or fail on the one that is there.
func (a *Account) checkTable(ctx context.Context, installed *Stack, asked string) error {
	exists, err := a.HasLedger(ctx)
	if err != nil {
		return err
	}
	held := installed.alive().values()[tableParameter] == createTable
	switch {
	case held && !exists && asked != existingTable:
		// CloudFormation would not notice, and an empty ledger would forget who owns what.
		return fmt.Errorf("nothing was changed: the table %s has been deleted outside its stack. Restore it under that name from "+
			"DynamoDB's backup of it. To start with an empty one instead, run this once with %s and then once without",
			ledger.Table, a.Spell([]string{tableParameter + "=" + existingTable}))
	case !held && !exists && asked == existingTable:
		return fmt.Errorf("nothing was changed: there is no table %s, so leave out %s", ledger.Table, tableParameter)
	case !held && exists && asked == createTable:
		return fmt.Errorf("nothing was changed: the table %s exists, so leave out %s", ledger.Table, tableParameter)
	}
	return nil
}

// chooseTable lets a new stack use the table that an earlier one retained, since it cannot create it again. A dead
// stack goes first, as it may take its table along.
func (a *Account) chooseTable(ctx context.Context, parameters map[string]string) error {
	installed, err := a.cleared(ctx, mainStack)
	if err != nil || parameters[tableParameter] != "" {
		return err
	}
	exists, err := a.HasLedger(ctx)
	if !exists {
		parameters[tableParameter] = createTable
	} else if installed == nil {
		parameters[tableParameter] = existingTable
	}
	return err
}
