package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"cfn-ecs-capacity/internal/simtest/faults/defects"
)

// catchDefects tries the defect of this name, or all of them.
func catchDefects(ctx context.Context, name string) error {
	root, err := defects.Root(ctx)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var names []string
	tried, caught := 0, 0
	for _, d := range defects.All() {
		if names = append(names, d.Name); name != "all" && name != d.Name {
			continue
		}
		tried++
		evidence, err := d.Catch(ctx, root, self)
		if err != nil {
			fmt.Println("MISSED", err)
			continue
		}
		caught++
		fmt.Printf("caught %s: %s\n  %s\n", d.Name, d.What, strings.ReplaceAll(evidence, "\n", "\n  "))
	}
	if tried == 0 {
		return fmt.Errorf("there is no defect named %q: give all, or one of %s", name, strings.Join(names, ", "))
	}
	fmt.Printf("%d defects, %d caught\n", tried, caught)
	if caught < tried {
		return errors.New("not every defect was caught")
	}
	return nil
}
