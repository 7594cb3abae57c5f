package convert_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/convert"
	"cfn-ecs-capacity/internal/cfn/convert/source"
	"cfn-ecs-capacity/internal/cfn/template"
)

var update = flag.Bool("update", false, "rewrite the expected templates in testdata")

var live = convert.Live{
	Groups: map[string]convert.Group{"a-Hosts": {Cluster: "a-Cluster"}, "b-Hosts": {Cluster: "b-Cluster"}},
	Providers: map[string]convert.Provider{
		"a-Provider": {Group: "a-Hosts", Scaling: "ENABLED", Protection: "DISABLED", Draining: "ENABLED"},
		"b-Provider": {Group: "b-Hosts", Scaling: "ENABLED", Protection: "DISABLED", Draining: "ENABLED"},
	},
	Images: map[string]string{"a-Launch": "ami-1", "b-Launch": "ami-1"},
}

func read(t *testing.T, name string, pairs ...string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(t, string(data), pairs[i])
	}
	return strings.NewReplacer(pairs...).Replace(string(data))
}

func parse(t *testing.T, text string) source.Node {
	t.Helper()
	doc, err := source.Parse(text)
	require.NoError(t, err)
	return doc.Root()
}

// deployed names each resource after the stack and its logical id.
func deployed(t *testing.T, name string, file *convert.File) *convert.Stack {
	t.Helper()
	s := &convert.Stack{File: file, Resources: map[string]convert.Resource{}}
	for _, r := range parse(t, file.Text).Get("Resources").Children() {
		id := name + "-" + r.Name()
		if r.Name() == "Target" {
			id += "|ecs:service:DesiredCount|ecs"
		}
		s.Resources[r.Name()] = convert.Resource{Type: r.Get("Type").Text(), PhysicalID: id}
	}
	return s
}

func try(t *testing.T, text string, options convert.Options) (*convert.Plan, error) {
	t.Helper()
	return convert.Convert(deployed(t, "a", &convert.File{Path: "shop.yml", Name: "shop", Text: text}), live, options)
}

func must(t *testing.T, text string, options convert.Options) *convert.Plan {
	t.Helper()
	plan, err := try(t, text, options)
	require.NoError(t, err)
	for _, o := range append(plan.Prepare, plan.Adopt...) {
		_, err := template.Parse(o.Path, []byte(o.Text))
		require.NoError(t, err, o.Text)
	}
	return plan
}

func TestTheStepsKeepAllThatNeedNotChange(t *testing.T) {
	plan := must(t, read(t, "native.yml"), convert.Options{})
	windows := must(t, read(t, "native.yml", "\n", "\r\n"), convert.Options{})

	for o, crlf := range map[convert.Output]convert.Output{plan.Prepare[0]: windows.Prepare[0], plan.Adopt[0]: windows.Adopt[0]} {
		if *update {
			require.NoError(t, os.WriteFile("testdata/"+o.Path, []byte(o.Text), 0o600))
		}
		assert.Equal(t, read(t, o.Path), o.Text)
		assert.Equal(t, read(t, o.Path, "\n", "\r\n"), crlf.Text)
	}
	assert.False(t, plan.Prepared)
}

func TestJSONGivesTheSameMigration(t *testing.T) {
	text := read(t, "native.yml", "010", "10")
	compact, err := template.ToJSON([]byte(text))
	require.NoError(t, err)
	var indented bytes.Buffer
	require.NoError(t, json.Indent(&indented, compact, "", "\t"))
	want := must(t, text, convert.Options{})

	for _, text := range []string{string(compact), indented.String()} {
		plan := must(t, text, convert.Options{})
		assert.Equal(t, "2-shop.json", plan.Adopt[0].Path)
		assert.Equal(t, parse(t, want.Prepare[0].Text).Plain(), parse(t, plan.Prepare[0].Text).Plain())
		assert.Equal(t, parse(t, want.Adopt[0].Text).Plain(), parse(t, plan.Adopt[0].Text).Plain())
		assert.NotContains(t, plan.Adopt[0].Text, "\n ", "the indentation stays tabs")
	}
}

func TestStepTwoCanBeMadeFromStepOne(t *testing.T) {
	want := must(t, read(t, "native.yml"), convert.Options{TagOutside: true})
	assert.Equal(t, []string{"a-Hosts"}, want.Untagged)
	assert.Equal(t, parse(t, read(t, "native.yml")).Get("Resources", "Hosts", "Properties").Plain(),
		parse(t, want.Prepare[0].Text).Get("Resources", "Hosts", "Properties").Plain())

	again := must(t, want.Prepare[0].Text, convert.Options{TagOutside: true})
	assert.True(t, again.Prepared)
	assert.Equal(t, want.Adopt[0].Text, again.Adopt[0].Text)

	tagged := must(t, read(t, "1-shop.yml"), convert.Options{})
	assert.True(t, tagged.Prepared)
	assert.Contains(t, tagged.Adopt[0].Text, "DesiredCapacity: 2")

	assert.Empty(t, must(t, read(t, "2-shop.yml"), convert.Options{}).Adopt)
}

func TestTypeNames(t *testing.T) {
	assert.Contains(t, must(t, read(t, "native.yml"), convert.Options{Org: "Acme"}).Types, "Acme::ECS::AutoScalingGroup")
	custom := must(t, read(t, "native.yml"), convert.Options{Custom: true}).Adopt[0].Text
	assert.NotContains(t, custom, "Org::")
	assert.Equal(t, 3, strings.Count(custom, "ServiceToken: !ImportValue ecs-capacity-service-token"))
}

func TestASharedTemplateGetsItsNamesFromTheParents(t *testing.T) {
	nesting := func(id, url string) string {
		return "  " + id + ":\n    Type: AWS::CloudFormation::Stack\n    Properties: {TemplateURL: " + url + "}\n"
	}
	pool := &convert.File{Name: "pool", Text: read(t, "native.yml")}
	zone := &convert.File{Name: "zone", Text: "Resources:\n" + nesting("Pool", "pool.yml")}
	root := deployed(t, "root", &convert.File{Name: "root", Text: "Resources:\n" + nesting("a", "z/zone.yml") + nesting("b", "z/zone.yml")})
	root.Nested = map[string]*convert.Stack{}
	for _, name := range []string{"a", "b"} {
		root.Nested[name] = deployed(t, name, zone)
		root.Nested[name].Nested = map[string]*convert.Stack{"Pool": deployed(t, name, pool)}
	}

	plan, err := convert.Convert(root, live, convert.Options{})

	require.NoError(t, err)
	require.Len(t, plan.Adopt, 3)
	assert.Contains(t, plan.Adopt[0].Text, "{TemplateURL: \"2-nested/zone.yml\", Parameters: {PoolHostsName: b-Hosts}}")
	assert.Contains(t, plan.Adopt[1].Text, "{TemplateURL: pool.yml, Parameters: {HostsName: !Ref PoolHostsName}}")
	assert.Contains(t, plan.Adopt[2].Text, "AutoScalingGroupName: !Ref HostsName")
}

func TestRefusalsNameThePlace(t *testing.T) {
	for want, pairs := range map[string][]string{
		"shop.yml:28: Resources.Hosts.Metadata.AWS::CloudFormation::Init: new hosts would not find this": {
			"    CreationPolicy:\n", "    Metadata: {AWS::CloudFormation::Init: {}}\n    CreationPolicy:\n",
		},
		"shop.yml:65: Resources.Cleanup: is a custom resource that names a group": {"Custom::GroupDestroyer", "Custom::Tidy"},
		"shop.yml:59: Resources.Providers.Properties.CapacityProviders: is a list that only a deployment can tell": {
			"CapacityProviders:\n", "CapacityProviders: !Split\n",
		},
		"Outputs.Arn.Value: nothing takes the place of Cleanup.Id": {"[Hosts, AutoScalingGroupARN]", "Cleanup.Id"},
		"Outputs.Both.Value: Fn::Sub cannot say":                   {"${!Hosts}", "${Up}"},
		"Resources.Target.Properties: is shared by a YAML anchor": {
			"    Properties:\n      ServiceNamespace", "    Properties: &p\n      ServiceNamespace", "      AlarmActions:", "      X: *p\n      AlarmActions:",
		},
		"docs/cdk.md": {"  Busy:\n", "  Busy:\n    Metadata: {aws:cdk:path: Shop/Busy}\n"},
	} {
		_, err := try(t, read(t, "native.yml", pairs...), convert.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestWhatALoopMakesIsRefused(t *testing.T) {
	s := deployed(t, "a", &convert.File{Path: "shop.yml", Text: read(t, "native.yml")})
	s.Resources["HostsB"] = convert.Resource{Type: "AWS::AutoScaling::AutoScalingGroup", PhysicalID: "b-Hosts"}

	_, err := convert.Convert(s, live, convert.Options{})

	assert.ErrorContains(t, err, "Resources.HostsB: is in the stack, but a loop")
}

func TestWhatAConditionLeavesOutKeepsAWSsDefault(t *testing.T) {
	plan := must(t, read(t, "native.yml",
		"      DesiredCapacity: 2\n", "      NewInstancesProtectedFromScaleIn: !If [WithSpot, !Ref AWS::NoValue, true]\n",
		"        ManagedScaling:\n          # Some room for a burst.\n          TargetCapacity: 90\n",
		"        ManagedScaling: !If [WithSpot, !Ref AWS::NoValue, {Status: ENABLED, TargetCapacity: !Ref AWS::NoValue}]\n"+
			"        ManagedTerminationProtection: {Fn::If: [WithSpot, {Ref: AWS::NoValue}, ENABLED]}\n"), convert.Options{})

	for _, want := range []string{
		"NewInstancesProtectedFromScaleIn: !If [WithSpot, false, true]",
		"ManagedScaling: !If [WithSpot, {Status: DISABLED}, {Status: ENABLED, TargetCapacity: !Ref AWS::NoValue}]",
		"ManagedTerminationProtection: {Fn::If: [WithSpot, DISABLED, ENABLED]}",
	} {
		assert.Contains(t, plan.Adopt[0].Text, want)
	}
}
