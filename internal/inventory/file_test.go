package inventory_test

import (
	"os"
	"strings"
	"testing"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"cfn-ecs-capacity/internal/inventory"
)

// fixture is a snapshot of newAccount in format 1. It is never regenerated: every later version must open it whole.
const fixture = "testdata/v1/snapshot.json"

func fixtureText(t *testing.T) string {
	data, err := os.ReadFile(fixture)
	require.NoError(t, err)
	return string(data)
}

func TestFormat1OpensWhole(t *testing.T) {
	inv, err := inventory.Open(fixture)
	require.NoError(t, err)

	checkShop(t, inv)
	assert.JSONEq(t, fixtureText(t), saved(t, inv))
}

func TestASnapshotOpensAsShellsSaveIt(t *testing.T) {
	text := fixtureText(t)
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)

	for name, form := range map[string]string{"BOM": "\uFEFF" + text, "CRLF": crlf, "UTF-16": utf16} {
		inv, err := inventory.Parse([]byte(form))
		require.NoError(t, err, name)
		assert.JSONEq(t, text, saved(t, inv), name)
	}
}

func TestWhatIsNoSnapshotIsRefusedWithTheCause(t *testing.T) {
	text := fixtureText(t)
	edited := func(old, replacement string) string { return strings.Replace(text, old, replacement, 1) }
	for _, c := range [][2]string{
		{"", "the file is empty"},
		{text[:len(text)/2], "cut short"},
		{edited(`"format": 1,`, `"format": 2, "stacks": 7,`), "format version 2, and this program reads version 1"},
		{edited(`"partition": "aws",`, `"partition": "aws"`), "damaged in line 5"},
		{edited(`"minSize": 2`, `"minSize": "two"`), "minSize"},
		{edited(`"region": "us-east-1",`, ""), "lacks its account or its Region"},
		{text + text, "damaged"},
		{`{"Resources": {}}`, "not a snapshot"},
		{`{"format": "pdf"}`, "not a snapshot"},
		{"Resources: {}", "not a snapshot"},
		{"[]", "not a snapshot"},
		{"null", "not a snapshot"},
	} {
		_, err := inventory.Parse([]byte(c[0]))
		assert.ErrorContains(t, err, c[1])
	}
}

func TestAsGivesTheSDKsTypes(t *testing.T) {
	inv, err := inventory.Open(fixture)
	require.NoError(t, err)
	web, blue := *inv.Cluster("shop").Service("web"), *inv.Group("blue")

	service := inventory.As[ecstypes.Service](web)
	assert.Equal(t, "blue", *service.CapacityProviderStrategy[0].CapacityProvider)
	assert.Equal(t, web, inventory.As[inventory.Service](service))
	assert.Equal(t, blue.LaunchTemplate.ID, *inventory.As[astypes.AutoScalingGroup](blue).LaunchTemplate.LaunchTemplateId)
}
