package inventory_test

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/inventory/redact"
)

// assertNothingPlanted looks for the word in base64 too, wherever it starts within a group of three bytes.
func assertNothingPlanted(t *testing.T, text string) {
	t.Helper()
	forms := []string{"planted", `"73915"`, ":73915", `"86427"`, ":86427"}
	for shift := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte("xx"[:shift] + "planted"))[(shift*4+2)/3:(shift+7)*4/3])
	}
	for _, form := range forms {
		if at := strings.Index(text, form); at >= 0 {
			t.Errorf("the snapshot has %s", text[max(at-80, 0):min(at+40, len(text))])
		}
	}
}

func TestNoPlantedSecretIsInASnapshot(t *testing.T) {
	inv := newAccount(t).read(inventory.Options{})
	text := saved(t, inv)

	assertNothingPlanted(t, text)
	for _, secret := range []string{"planted-noecho-default", "planted-passed", "73915"} {
		assert.NotContains(t, text, inv.Salt.Text(secret), "a NoEcho value has no digest to guess at")
	}
	assert.Contains(t, text, "autoscaling:DeleteAutoScalingGroup")
	for _, record := range inv.Ledger.Records {
		if record.Resource != nil {
			assert.NoError(t, json.Unmarshal(record.Data, new(resource.Record)))
		}
	}
}

// evaluate returns the properties and metadata of a template's resources, and its outputs.
func evaluate(t *testing.T, text []byte, parameters map[string]string) map[string]any {
	t.Helper()
	parsed, err := template.Parse("template", text)
	require.NoError(t, err)
	scope, err := parsed.Bind(template.Environment{
		Region: "us-east-1", StackName: "shop", Parameters: parameters,
		Attribute: func(id, name string) (any, error) { return id + name, nil },
	})
	require.NoError(t, err)
	all := map[string]any{}
	for _, r := range scope.Resources() {
		properties, err := scope.Properties(r)
		require.NoError(t, err)
		metadata, err := scope.Metadata(r)
		require.NoError(t, err)
		all[r.ID] = []any{properties, metadata}
	}
	outputs, err := scope.Outputs()
	require.NoError(t, err)
	for _, o := range outputs {
		all["Outputs."+o.Name] = []any{o.Value, o.Export}
	}
	return all
}

func TestAHeldTemplateTellsWhatAnEditChanges(t *testing.T) {
	inv, err := inventory.Open(fixture)
	require.NoError(t, err)
	previous := map[string]string{}
	for _, p := range inv.Stack("shop").Parameters {
		previous[p.Key] = p.Value
	}
	assert.Subset(t, previous, map[string]string{"Password": redact.Hidden, "Stage": "live", "Size": "m5.large"})
	held := evaluate(t, inv.Stack("shop").Template, previous)
	source, err := os.ReadFile("testdata/shop.yml")
	require.NoError(t, err)

	for _, c := range []struct{ old, new, changed string }{
		{"", "", ""},
		{"planted-comment", "another comment", ""},
		{"Value: planted-environment", `Value: !Join ["-", [planted, environment]]`, ""},
		{"planted-noecho-default", "planted-what-nobody-can-tell", ""},
		{"planted-user-data", "planted-user-date", "Launch"},
		{"planted-init", "other", "Launch"},
		{"TWO=${Password}", "TWO=${Password}\n            reboot", "Launch"},
		{"Default: m5.large", "Default: m5.xlarge", "Launch"},
		{"planted-parameter-default", "other", "Task"},
		{"planted-mapping", "other", "Task"},
		{"planted-pass\"", "other\"", "Task"},
		{"86427", "86428", "Task"},
		{"planted-hook", "other", "Hosts"},
		{"planted-code", "other", "Function"},
		{"https://planted-output", "https://other", "Outputs.Url"},
	} {
		require.Contains(t, string(source), c.old)
		given := evaluate(t, []byte(strings.Replace(string(source), c.old, c.new, 1)), nil)
		require.Len(t, held, len(given))
		var changed []string
		for id := range given {
			if !inv.Same(held[id], given[id]) {
				changed = append(changed, id)
			}
		}
		assert.Equal(t, c.changed, strings.Join(changed, " "), c.new)
	}
}
