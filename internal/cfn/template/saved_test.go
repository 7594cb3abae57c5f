package template_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"cfn-ecs-capacity/internal/cfn/template"
)

// byPowerShell saves a text as Windows PowerShell's > does.
func byPowerShell(t *testing.T, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	require.NoError(t, err)
	return encoded
}

func TestTheSavedOutputOfGetTemplateIsTheTemplate(t *testing.T) {
	write := func(marshal func(any) ([]byte, error), value any) string {
		text, err := marshal(value)
		require.NoError(t, err)
		return string(text)
	}
	reply := func(body any) props {
		return props{"TemplateBody": body, "StagesAvailable": []string{"Original", "Processed"}}
	}
	text, object := string(sample(t, "hosts.yml")), props{}
	require.NoError(t, json.Unmarshal(sample(t, "hosts.json"), &object))
	const stages = "\nSTAGESAVAILABLE\tOriginal\nSTAGESAVAILABLE\tProcessed\n"
	for file, forms := range map[string][]string{
		"hosts.yml": {write(json.Marshal, reply(text)), write(json.Marshal, text), write(yaml.Marshal, reply(text)),
			write(yaml.Marshal, text), text + stages, strings.ReplaceAll(text, "\n", "\r\n") + stages},
		"hosts.json": {write(json.Marshal, reply(object)), write(yaml.Marshal, reply(object)), write(json.Marshal, reply(string(sample(t, "hosts.json"))))},
	} {
		want, err := evaluate(sample(t, file), environment(nil))
		require.NoError(t, err)
		for _, form := range forms {
			for _, saved := range []string{form, byPowerShell(t, form)} {
				got, err := evaluate([]byte(saved), environment(nil))
				require.NoError(t, err, form)
				assert.Equal(t, want, got, form)
			}
			parsed, err := template.Parse("t", []byte(form))
			require.NoError(t, err)
			assert.NotContains(t, parsed.Body, "StagesAvailable", "a stack's template is the one inside")
		}
	}
}

func TestProblemsInSavedOutputHaveLines(t *testing.T) {
	for text, want := range map[string]string{
		`{"TemplateBody": "Resources:\n\n  A: {}"}`:                         "t#TemplateBody:3: Resources.A: a resource needs a Type",
		"{\"TemplateBody\": {\n\"Resources\": {\n\"A\": {}}}}":              "t:3: Resources.A: a resource needs a Type",
		"STAGESAVAILABLE\tOriginal\nTEMPLATEBODY\t2010-09-09\n":             "t:1: --output text has flattened this template",
		`{"TemplateBody": "Resources: ` + strings.Repeat("x", 1<<20) + `"}`: "limit of 1 MB",
	} {
		_, err := template.Parse("t", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestEveryFormOfParameterFileGivesTheSameValues(t *testing.T) {
	for _, text := range []string{
		`[{"ParameterKey": "Size", "ParameterValue": 10}, {"ParameterKey": "Spot", "ParameterValue": true, "UsePreviousValue": false},
		  {"ParameterKey": "Note", "ParameterValue": "é=a, b"}, {"ParameterKey": "Empty", "ParameterValue": ""}]`,
		"[\"Size=10\",\n\"Spot=true\", \"Note=é=a, b\", \"Empty=\"]",
		`{"Parameters": {"Size": 10, "Spot": "true", "Note": "\u00e9=a, b", "Empty": ""}}`,
	} {
		for _, saved := range []string{text, "\uFEFF" + text, byPowerShell(t, text)} {
			read, err := template.LoadParameters(folder(t, "p.json", saved))
			require.NoError(t, err, text)
			assert.Equal(t, map[string]string{"Size": "10", "Spot": "true", "Note": "é=a, b", "Empty": ""}, read.Values)
		}
	}
}

func TestAFaultyParameterFileIsRefusedWithoutItsValues(t *testing.T) {
	for text, want := range map[string]string{
		"[\"A=Qq\",\n\"A=Qq\"]":                  `p.json:2: duplicate key "A", first given on line 1`,
		`{"Parameters": {"A": "Qq", "A": "Qq"}}`: `duplicate key "A"`,
		`{"Parameters": {"A": Qq}}`:              "p.json:1: the JSON is not well-formed",
		`{"Parameters": {"A": ["Qq"]}}`:          "the value of A must be a string",
		`{"Parameters": {"A": null}}`:            "A has no value",
		`{"A": "Qq"}`:                            `unknown key "A"`,
		`["Qq"]`:                                 "entry 1 is no parameter",
		`["Qq/+=="]`:                             "a parameter's name must be",
		`["ParameterKey=A,ParameterValue=Qq"]`:   "entry 1 is no parameter",
		`[{"ParameterValue": "Qq"}]`:             "needs a ParameterKey",
		`[{"ParameterKey": "A"}]`:                "A has no value",
		`"Qq"`:                                   `["Key=Value"]`,
		``:                                       "the file is empty",
		"```json\n[]\n```":                       "remove the Markdown code fence",
		"[\"A=Qq\",\n]":                          "p.json:2: the JSON is not well-formed",

		`[{"ParameterKey": "A", "parameterValue": "Qq"}]`:                           "did you mean ParameterValue?",
		`[{"ParameterKey": "A", "ParameterValue": "****"}]`:                         "A has the asterisks",
		`[{"ParameterKey": "A", "ParameterValue": "Qq", "UsePreviousValue": true}]`: "A has both",
		`[{"ParameterKey": "A", "UsePreviousValue": true}, "A=Qq"]`:                 `duplicate key "A"`,
		`["A=Qq"` + strings.Repeat(" ", 1<<20) + "]":                                "up to 1 MB",
	} {
		path := folder(t, "p.json", text)
		_, err := template.LoadParameters(path)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, strings.TrimPrefix(err.Error(), path), "Q")
	}
}

func TestAProblemShowsNoValueOfANoEchoParameter(t *testing.T) {
	parsed, err := template.Parse("t.yml", []byte(`Parameters: {P: {Type: String, NoEcho: true}}
Mappings: {M: {a: {b: c}}}
Resources:
  A: {Type: AWS::SNS::Topic, Properties: {N: !FindInMap [M, !Ref P, b]}}`))
	require.NoError(t, err)
	assert.EqualError(t, parsed.Validate(checkRules, map[string]string{"P": "sesame"}), "t.yml:4: Resources.A.Properties: Mappings.M has no key ****")
}
