package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/schema"
)

func TestTypePagesMatchTheSchemas(t *testing.T) {
	require.NoError(t, run("../../../docs/types", true))
}

func TestRefreshKeepsProseAndCheckWritesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	require.NoError(t, os.WriteFile(path, []byte("top\n"+beginMarker+"old\n"+endMarker+"end\n"), 0o600))
	require.ErrorContains(t, refresh(path, "new\n", true), "out of date")
	require.ErrorContains(t, refresh(path, "new\n", true), "out of date")

	require.NoError(t, refresh(path, "new\n", false))
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "top\n"+beginMarker+"new\n"+endMarker+"end\n", string(page))
}

func TestPageWithoutMarkersIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	require.NoError(t, os.WriteFile(path, []byte("prose\n"), 0o600))
	require.ErrorContains(t, refresh(path, "new\n", false), "needs these two lines")
}

func TestTablesShowRangesDefaultsAndReplacement(t *testing.T) {
	s, _ := schema.For("CapacityProvider")
	text := tables(s)
	assert.Contains(t, text, "| `TargetCapacity` | integer, 1 to 100 | `100` |")
	assert.Contains(t, text, "Give this or AutoScalingGroupArn. **A change replaces the resource.**")
	assert.Contains(t, text, "| `Arn` | string | The provider's ARN. |")
}
