package faults

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/simtest/scenario"
)

// skipsTearDown reports whether another run of the scenario has come to rest with the same account and the same ledger,
// and has been torn down from there without a failure. A record that a fault has left wrong makes a new state.
func (r *run) skipsTearDown(w *scenario.World) bool {
	r.restingState = sha256.Sum256(fmt.Append(nil, r.rest, r.ledger.content(w.Loop.Now()), r.rollback.Status))
	_, seen := r.clean.tornDown.Load(r.restingState)
	return seen && r.shortcuts && r.fired
}

// ledgerCopy follows the ledger's writes: each item by its key.
type ledgerCopy map[string]map[string]types.AttributeValue

func (l ledgerCopy) note(c *cloud.Call) {
	switch in := c.Input.(type) {
	case *dynamodb.PutItemInput:
		l[keyOf(in.Item)] = in.Item
	case *dynamodb.DeleteItemInput:
		delete(l, keyOf(in.Key))
	}
}

func keyOf(item map[string]types.AttributeValue) string {
	return textOf(item["pk"]) + " " + textOf(item["sk"])
}

func textOf(value types.AttributeValue) string {
	if text, ok := value.(*types.AttributeValueMemberS); ok {
		return text.Value
	}
	return ""
}

// expired reports whether the item reads as absent.
func expired(item map[string]types.AttributeValue, now time.Time) bool {
	expires, ok := item["expires"].(*types.AttributeValueMemberN)
	if !ok {
		return false
	}
	seconds, err := strconv.ParseInt(expires.Value, 10, 64)
	return err == nil && seconds <= now.Unix()
}

// incidental matches what differs between two runs that have done the same: times, tokens, ids and counts of saves.
var incidental = regexp.MustCompile(`("notBefore":")?\d{4}-\d\d-\d\dT[\d:.]+Z",?|[0-9a-f][0-9a-f-]{9,}|\bd-[0-9A-Z]{9}|[A-Z2-7]{26}|"sequence":\d+`)

// content gives the unexpired items, sorted, without what is incidental.
func (l ledgerCopy) content(now time.Time) []string {
	var items []string
	for key, item := range l {
		if !expired(item, now) {
			items = append(items, incidental.ReplaceAllString(key+" "+textOf(item["data"]), ""))
		}
	}
	slices.Sort(items)
	return items
}
