package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/inventory"
)

func TestThePagesAreUpToDate(t *testing.T) {
	require.NoError(t, run("../../../docs", true))
}

func TestRefreshKeepsProseAndCheckWritesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	require.NoError(t, os.WriteFile(path, []byte("top\n"+tableMarkers.begin+"old\n"+tableMarkers.end+"end\n"), 0o600))
	require.ErrorContains(t, tableMarkers.refresh(path, "new\n", true), "out of date")
	require.ErrorContains(t, tableMarkers.refresh(path, "new\n", true), "out of date")

	require.NoError(t, tableMarkers.refresh(path, "new\n", false))
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "top\n"+tableMarkers.begin+"new\n"+tableMarkers.end+"end\n", string(page))
}

func TestPageWithoutMarkersIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	require.NoError(t, os.WriteFile(path, []byte("prose\n"), 0o600))
	require.ErrorContains(t, tableMarkers.refresh(path, "new\n", false), "needs these two lines")
}

func TestTablesShowRangesDefaultsAndReplacement(t *testing.T) {
	s, _ := schema.For("CapacityProvider")
	text := tables(s)
	assert.Contains(t, text, "| `TargetCapacity` | integer, 1 to 100 | `100` |")
	assert.Contains(t, text, "Give this or AutoScalingGroupArn. **A change replaces the resource.**")
	assert.Contains(t, text, "| `Arn` | string | The provider's ARN. |")
}

func TestThePolicyAllowsEveryCallAndNoOtherTable(t *testing.T) {
	var policy struct {
		Statement []struct {
			Resource string
			Action   []string
		}
	}
	require.NoError(t, json.Unmarshal([]byte(strings.Trim(snapshotPolicy(), "`json\n")), &policy))

	require.Len(t, policy.Statement, 2)
	assert.ElementsMatch(t, inventory.Permissions(), append(policy.Statement[0].Action, policy.Statement[1].Action...))
	assert.Equal(t, []string{"dynamodb:Query"}, policy.Statement[1].Action)
	assert.Equal(t, "arn:*:dynamodb:*:*:table/ecs-capacity-ledger", policy.Statement[1].Resource)
}
