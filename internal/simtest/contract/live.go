package contract

import (
	"context"
	"fmt"
	"os"

	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/install"
)

const (
	prerequisitesFile  = inputsFolder + "/prerequisites.yml"
	prerequisitesStack = "ecs-capacity-contract"
)

// PrepareLive deploys the prerequisites in a real account.
func PrepareLive(ctx context.Context, account *install.Account) error {
	if exists, err := account.HasLedger(ctx); err != nil {
		return err
	} else if !exists {
		return fmt.Errorf("account %s, Region %s has no table %s: run ecscap install or make submit first", account.ID, account.Region, ledger.Table)
	}
	fmt.Fprintf(account.Out, "In account %s, Region %s, this will deploy the stack %s, which you delete afterwards,\n"+
		"and launch and terminate t3.small instances one at a time.\n", account.ID, account.Region, prerequisitesStack)
	if err := account.Confirm(); err != nil {
		return err
	}
	text, err := os.ReadFile(prerequisitesFile)
	if err == nil {
		_, err = account.Deploy(ctx, prerequisitesStack, install.Template{Text: text}, nil)
	}
	return err
}

// RunLive runs the suite with the environment's credentials. Live suites share a service, so they must take turns.
func (s Suite) RunLive(ctx context.Context, binary string, account *install.Account) (Result, error) {
	return s.run(ctx, binary, target{region: account.Region, env: os.Environ(), cfn: []string{"cfn"}})
}
