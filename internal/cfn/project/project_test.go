package project_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cfn/template"
)

type files = map[string]string

const leaf = "Resources:\n  Topic: {Type: AWS::SNS::Topic}\n"

// write makes the files in a new working directory.
func write(t *testing.T, all files) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range all {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

// read returns the stack of main.yml, or its problems.
func read(t *testing.T, all files, given map[string]string) (*project.Stack, string) {
	t.Helper()
	write(t, all)
	p, problems := project.Open("main.yml")
	require.Empty(t, problems)
	s, problems := p.Roots[0].Read(handlers.Check, given)
	return s, filepath.ToSlash(problems.Error())
}

// nests makes a template with a nested stack for each text of properties: S0, S1 and so on, from line 2.
func nests(properties ...string) string {
	text := "Resources:\n"
	for i, p := range properties {
		text += fmt.Sprintf("  S%d: {Type: AWS::CloudFormation::Stack, Properties: {%s}}\n", i, p)
	}
	return text
}

func filesOf(s *project.Stack) (names []string) {
	for _, one := range s.All() {
		names = append(names, filepath.ToSlash(one.Template.File))
	}
	return names
}

func TestALocationIsMatchedToOneLocalFile(t *testing.T) {
	const parameters = "Parameters: {Bucket: {Type: String}, Kind: {Type: String, Default: web}}\n"
	for location, want := range map[string]string{
		`parts/web.yml`:                                                    "parts/web.yml",
		`./parts/../db.yml`:                                                "db.yml",
		`"s3://b/v1/parts/web.yml"`:                                        "parts/web.yml",
		`"https://b.example/v1/db.yml?versionId=3"`:                        "db.yml",
		`"https://b.example/my%20db.yml"`:                                  "my db.yml",
		`"https://b.example/parts/main.yml"`:                               "parts/main.yml",
		`!Sub "https://${Bucket}.${AWS::URLSuffix}/parts/${Kind}.yml"`:     "parts/web.yml",
		`!Sub "${Bucket}parts/web.yml"`:                                    "parts/web.yml",
		`!Join ["/", ["https://b.example", !Ref Bucket, "parts/web.yml"]]`: "parts/web.yml",
	} {
		s, problems := read(t, files{
			"main.yml": parameters + nests("TemplateURL: "+location), "parts/web.yml": leaf, "parts/main.yml": leaf, "db.yml": leaf, "my db.yml": leaf,
		}, nil)
		require.Empty(t, problems, location)
		assert.Equal(t, []string{"main.yml", want}, filesOf(s), location)
	}
}

func TestALocationThatMeansNoOneFileIsAProblem(t *testing.T) {
	for location, want := range map[string]string{
		`absent.yml`:                           "there is no file absent.yml",
		`old`:                                  "old is not a file",
		`"https://b.example/x/mydb.yml?Sig=s"`: "no file under . matches https://b.example/x/mydb.yml, and nothing is fetched: save the template as mydb.yml, or write its local path in place of the URL",
		`"https://b.example/old/db.yml"`:       "https://b.example/old/db.yml could be old/db.yml or db.yml: write the local path in place of the URL, or move the other away",
		`!Sub "https://b.example/${Kind}.yml"`: "no file is known for https://b.example/${Kind}.yml, whose name only a deployment can tell: set the parameter with -p, or write a local path",
		`main.yml`:                             "a stack cannot include itself: main.yml -> main.yml",
		`"https://b.example/main.yml"`:         "a stack cannot include itself: main.yml -> main.yml",
	} {
		_, problems := read(t, files{"main.yml": nests("TemplateURL: "+location) + "Parameters: {Kind: {Type: String}}", "db.yml": leaf, "old/db.yml": leaf}, nil)
		assert.Equal(t, "main.yml:2: Resources.S0.Properties.TemplateURL: "+want, problems)
	}
}

func TestAnApplicationIsANestedStack(t *testing.T) {
	application := func(location string) files {
		return files{"db.yml": leaf, "main.yml": "Transform: AWS::Serverless-2016-10-31\n" +
			"Resources:\n  App: {Type: AWS::Serverless::Application, Properties: {Location: " + location + "}}"}
	}
	s, problems := read(t, application("db.yml"), nil)
	require.Empty(t, problems)
	assert.Equal(t, []string{"main.yml", "db.yml"}, filesOf(s))

	_, problems = read(t, application("{ApplicationId: x, SemanticVersion: 1.0.0}"), nil)
	assert.Contains(t, problems, "main.yml:3: Resources.App.Properties.Location: must be the path or URL of a template")
}

func TestEachPathIsRelativeToItsParent(t *testing.T) {
	all := files{"main.yml": nests("TemplateURL: a/one.yml"), "a/one.yml": nests("TemplateURL: two.yml"), "a/two.yml": leaf}
	s, _ := read(t, all, nil)
	assert.Equal(t, []string{"main.yml", "a/one.yml", "a/two.yml"}, filesOf(s))

	all["a/two.yml"] = nests("TemplateURL: ../main.yml")
	_, problems := read(t, all, nil)
	assert.Equal(t, "a/two.yml:2: Resources.S0.Properties.TemplateURL: a stack cannot include itself: main.yml -> a/one.yml -> a/two.yml -> main.yml", problems)
}

const sized = `Parameters:
  Cluster: {Type: String}
  Min: {Type: Number, Default: 5}
Resources:
  Hosts:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      Cluster: !Ref Cluster
      MinSize: !Ref Min
      MaxSize: 3
      VPCZoneIdentifier: [subnet-1]
      LaunchTemplate: {LaunchTemplateName: hosts, Version: 1}
Outputs:
  Group: {Value: !Ref Hosts}
`

func TestANestedTemplateIsCheckedWithWhatItIsGiven(t *testing.T) {
	for parameters, want := range map[string]string{
		`{Cluster: c, Min: 3}`:                 "",
		`{Cluster: c, Min: !ImportValue min}`:  "",
		`{Cluster: c, Min: 4}`:                 "hosts.yml:",
		`{Cluster: c, Min: !Ref AWS::NoValue}`: "hosts.yml:",
		`{Min: 1}`:                             "main.yml:2: Resources.S0.Properties.Parameters: hosts.yml needs the parameter Cluster, which has no default",
		"{Cluster: c, Min: 1,\n    Mn: 1}":     "main.yml:3: Resources.S0.Properties.Parameters.Mn: hosts.yml has no such parameter; did you mean Min?",
	} {
		_, problems := read(t, files{"main.yml": nests("TemplateURL: hosts.yml, Parameters: " + parameters), "hosts.yml": sized}, nil)
		assert.True(t, strings.HasPrefix(problems, want) && (want == "") == (problems == ""), "%s: %s", parameters, problems)
	}
}

func TestAGivenParameterReachesANestedDefaultUnlessTheRootHasIt(t *testing.T) {
	all := files{"main.yml": nests("TemplateURL: hosts.yml, Parameters: {Cluster: c}"), "hosts.yml": sized}
	s, problems := read(t, all, map[string]string{"Min": "2", "Cluster": "other"})
	require.Empty(t, problems)
	assert.Equal(t, map[string]string{"Min": "2"}, s.Nested["S0"][0].Parameters)
	assert.Len(t, s.Notes, 1)

	all["main.yml"] += "Parameters: {Min: {Type: Number}}"
	_, problems = read(t, all, map[string]string{"Min": "2"})
	assert.Contains(t, problems, "MaxSize", "the nested stack has its default of 5")
}

func TestAnOutputMustExist(t *testing.T) {
	for value, want := range map[string]string{
		`!GetAtt S0.Outputs.Group`:  "",
		`!Sub "${S0.Outputs.Grup}"`: "main.yml:3: Outputs.O.Value: S0 (hosts.yml) has no attribute Outputs.Grup; did you mean Outputs.Group?",
		`!GetAtt [S0, Group]`:       "main.yml:3: Outputs.O.Value: S0 (hosts.yml) has no attribute Group; did you mean Outputs.Group?",
	} {
		_, problems := read(t, files{
			"main.yml": nests("TemplateURL: hosts.yml, Parameters: {Cluster: c, Min: 1}") + "Outputs: {O: {Value: " + value + "}}", "hosts.yml": sized,
		}, nil)
		assert.Equal(t, want, problems)
	}
}

func TestConditionsDecideWhatMustBeRead(t *testing.T) {
	all := files{"a.yml": leaf, "b.yml": leaf, "main.yml": `Parameters: {Network: {Type: String, Default: "no"}}
Conditions: {East: !Equals [!Ref AWS::Region, us-east-1], Own: !Equals [!Ref Network, "yes"]}
Resources:
  Either: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: !If [East, a.yml, !Sub "s3://${AWS::Region}/b.yml"]}}
  Vpc: {Type: AWS::CloudFormation::Stack, Condition: Own, Properties: {TemplateURL: absent.yml}}`}
	s, problems := read(t, all, nil)
	require.Empty(t, problems)
	assert.Equal(t, []string{"Vpc is left out by a condition, and was not read: there is no file absent.yml."}, s.Notes)
	for location, want := range map[string]string{"a.yml": "a.yml", "s3://eu-west-1/b.yml": "b.yml"} {
		found, err := s.Nested.Find("Either", location)
		require.NoError(t, err)
		assert.Equal(t, want, found.Template.File)
	}

	_, problems = read(t, all, map[string]string{"Network": "yes"})
	assert.Contains(t, problems, "there is no file absent.yml")
}

// chain makes main.yml the top of so many levels, each of which nests the next so many times.
func chain(levels, times int, last string) files {
	all, name := files{}, "main.yml"
	for level := range levels {
		next := fmt.Sprintf("%d.yml", level)
		all[name], name = nests(slices.Repeat([]string{"TemplateURL: " + next}, times)...), next
	}
	all[name] = last
	return all
}

func TestTheLimits(t *testing.T) {
	full := "Resources:\n"
	for i := range template.MaxResources {
		full += fmt.Sprintf("  T%d: {Type: AWS::SNS::Topic}\n", i)
	}
	for want, all := range map[string]files{
		"nested more than 20 levels":  chain(21, 1, leaf),
		"more than 500 nested stacks": chain(15, 10, leaf),
		"more than 10000 resources":   chain(1, 21, full),
	} {
		_, problems := read(t, all, nil)
		assert.Contains(t, problems, want)
		assert.NotContains(t, problems, "\n")
	}
	for _, all := range []files{chain(20, 1, leaf), chain(1, 500, leaf), chain(1, 20, full)} {
		_, problems := read(t, all, nil)
		assert.Empty(t, problems)
	}
}

func TestAFaultOfATemplateThatIsNestedTwiceIsToldOnce(t *testing.T) {
	_, problems := read(t, chain(1, 2, "Resources: {T: {Type: AWS::SNS::Topic, DependsOn: U}}"), nil)
	assert.Regexp(t, `^0.yml:1: [^\n]*there is no resource "U"[^\n]*$`, problems)
}
