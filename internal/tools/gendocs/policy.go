package main

import (
	"fmt"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/inventory"
)

var policyMarkers = markers{"<!-- BEGIN policy: generated from the calls by make docs -->\n", "<!-- END policy -->\n"}

// snapshotPolicy keeps DynamoDB's actions to the ledger: other tables hold the account's data.
func snapshotPolicy() string {
	onLedger := func(action string) bool { return strings.HasPrefix(action, "dynamodb:") }
	elsewhere := slices.DeleteFunc(inventory.Permissions(), onLedger)
	table := slices.DeleteFunc(inventory.Permissions(), func(action string) bool { return !onLedger(action) })
	return fmt.Sprintf("```json\n{\"Version\": \"2012-10-17\", \"Statement\": [\n%s,\n%s\n]}\n```\n",
		statement("*", elsewhere), statement("arn:*:dynamodb:*:*:table/"+ledger.Table, table))
}

func statement(resource string, actions []string) string {
	var lines []string
	for pair := range slices.Chunk(actions, 2) {
		lines = append(lines, `    "`+strings.Join(pair, `", "`)+`"`)
	}
	return fmt.Sprintf("  {\"Effect\": \"Allow\", \"Resource\": %q, \"Action\": [\n%s]}", resource, strings.Join(lines, ",\n"))
}
