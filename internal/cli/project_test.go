package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	nested   = "testdata/nested/main.yml"
	assembly = "testdata/cdk.out"
)

// editedFolder returns a copy of a folder, with pairs of old and new text replaced in one of its files.
func editedFolder(t *testing.T, folder, file string, pairs ...string) string {
	t.Helper()
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(folder)))
	require.NoError(t, os.Rename(edited(t, filepath.Join(folder, file), pairs...), filepath.Join(copied, file)))
	return copied
}

func editedNested(t *testing.T, file string, pairs ...string) string {
	t.Helper()
	return filepath.Join(editedFolder(t, filepath.Dir(nested), file, pairs...), "main.yml")
}

func TestValidateReadsNestedStacksAndAssemblies(t *testing.T) {
	out := succeed(t, "validate", nested, assembly)
	assert.Equal(t, 6, strings.Count(out, ": valid ("), out)

	r := run(t, "validate", editedNested(t, "capacity.yml", "MinSize", "MinSise"))
	assert.Equal(t, 1, r.code)
	assert.Contains(t, r.out, "capacity.yml:21: Resources.Hosts.Properties.MinSise: unknown property")
	assert.NotContains(t, r.out, "valid (")

	r = run(t, "validate", nested, "-p", "Provider=x")
	assert.Equal(t, 2, r.code)
	assert.Contains(t, r.err, "app.yml gets it from its parent")
}

func TestNestedStacksCountWithTheirRoot(t *testing.T) {
	d := tryJSON(t, 0, nested, editedNested(t, "capacity.yml", "m6i.large", "m7i.large"), "--then", "Name=green")

	require.Len(t, d.Operations, 4)
	for _, update := range d.Operations[1:3] {
		assert.Equal(t, "main", update.Stack)
		assert.Equal(t, map[string]int{"now": 2, "launched": 2, "terminated": 2, "draining": 0}, update.Hosts)
		assert.Equal(t, 2, update.Tasks["now"])
	}
	assert.Zero(t, d.Operations[3].Hosts["now"])
}

func TestAFailureInANestedStackIsNamedAndRolledBack(t *testing.T) {
	r := run(t, "try", nested, "--then", "Image=ami-2", "--fault", "broken-image=ami-2")

	assert.Equal(t, 1, r.code)
	assert.Regexp(t, `(?s)Capacity/Hosts +UPDATE_FAILED.*UPDATE_ROLLBACK_COMPLETE after \w+\n +hosts: 2 now`, r.out)
	assert.NotContains(t, r.out, "harm:")
	assert.Contains(t, r.err, "UPDATE_ROLLBACK_COMPLETE: Capacity: Hosts: ")
}

func TestTheVerdictSeesIntoNestedStacks(t *testing.T) {
	parent := func(child string, pairs ...string) string {
		return writeFile(t, "parent.yml", "Resources:\n  Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: '"+edited(t, child, pairs...)+"'}}")
	}
	killed := tryJSON(t, 1, parent(twoGroups), "--then", "Fleet=second")
	assert.Equal(t, "killed", killed.Operations[1].Harm[0]["kind"])

	stuck := parent(twoGroups, "MaxSize: 1", "MaxSize: 1\n      NewInstancesProtectedFromScaleIn: true")
	leaked := tryJSON(t, 1, stuck, writeFile(t, "empty.yml", "Resources: {T: {Type: AWS::SNS::Topic}}"))
	assert.Equal(t, "leaked", leaked.Operations[1].Harm[0]["kind"])

	released := editedNested(t, "capacity.yml", "MaxSize: 4", "MaxSize: 4\n      OnDelete: RELEASE")
	assert.NotContains(t, run(t, "try", released).out, "harm:")
}

func TestADependentStackIsKeptThroughTheUpdates(t *testing.T) {
	service := writeFile(t, "jobs.yml", `Resources:
  Task: {Type: AWS::ECS::TaskDefinition, Properties: {ContainerDefinitions: [{Name: job, Image: job, Memory: 256}]}}
  Jobs: {Type: AWS::ECS::Service, Properties: {Cluster: !ImportValue shared, TaskDefinition: !Ref Task, DesiredCount: 3}}`)
	exporting := editedNested(t, "capacity.yml", "Outputs:", "Outputs:\n  Cluster: {Value: !Ref Cluster, Export: {Name: shared}}")

	d := tryJSON(t, 0, exporting, "--dependent", service, "--then", "Image=ami-2", "--run-for", "1m")

	var played []string
	for _, op := range d.Operations {
		played = append(played, op.Action+" "+op.Stack)
	}
	require.Equal(t, []string{"create main", "create jobs", "update main", "run main", "delete jobs", "delete main"}, played)
	assert.Equal(t, map[string]int{"now": 5, "moved": 5, "killed": 0}, d.Operations[2].Tasks)
}

func TestAnAssemblyStandsWhereAFileDoes(t *testing.T) {
	out := succeed(t, "try", assembly, "--then", "Memory=256")
	assert.Equal(t, []string{"Create stack Base", "Create stack App", "Update stack App", "Delete stack App", "Delete stack Base"}, headings(out))
	assert.Contains(t, out, "  Jobs/Service  CREATE_COMPLETE")
	assert.NotContains(t, out, "/bootstrap/version")

	out = succeed(t, "try", assembly+"/Base.template.json", assembly, "--stack-name", "Base")
	assert.Equal(t, []string{"Create stack Base", "Update stack Base", "Create stack App"}, headings(out)[:3])
}

func TestASecondAssemblyUpdatesCreatesAndLeaves(t *testing.T) {
	next := editedFolder(t, assembly, "manifest.json", `"App": {`, `"Other": {`)

	out := succeed(t, "try", assembly, next)

	assert.Equal(t, []string{
		"Create stack Base", "Create stack App", "Update stack Base", "Create stack Other", "Delete stack Other", "Delete stack App", "Delete stack Base",
	}, headings(out))
	assert.Contains(t, strings.Join(strings.Fields(out), " "), "has no stack App.")
}

func TestStackNamesMustBeClearBesideAnAssembly(t *testing.T) {
	for want, args := range map[string][]string{
		"which stack of the assembly the template is: Base, App": {hosts, assembly},
		"two stacks are named Base":                              {assembly, "--with", assembly},
		"--stack-name is for a template":                         {assembly, "--stack-name", "x"},
	} {
		r := run(t, append([]string{"try"}, args...)...)
		assert.Equal(t, 2, r.code)
		assert.Contains(t, r.err, want)
	}
}

// Nothing orders the two nested stacks, and the service is deleted only once the slow one in front of it has gone.
func TestAGroupsDeleteWaitsForServicesOfAnotherNestedStack(t *testing.T) {
	apart := editedFolder(t, filepath.Dir(nested), "main.yml", "!GetAtt Capacity.Outputs.Provider", "blue")
	for _, placement := range []string{"LaunchType: EC2", "CapacityProviderStrategy: [{CapacityProvider: blue, Weight: 1}]"} {
		slow := editedFolder(t, apart, "app.yml", "CapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]", placement, "Resources:", `Resources:
  Slow: {Type: AWS::ECS::TaskDefinition, Properties: {ContainerDefinitions: [{Name: s, Image: s, Memory: 64, StopTimeout: 600}]}}
  Front:
    Type: AWS::ECS::Service
    DependsOn: Service
    Properties: {Cluster: !Ref Cluster, TaskDefinition: !Ref Slow, DesiredCount: 1, LaunchType: EC2}`)

		deletion := tryJSON(t, 0, nested, filepath.Join(slow, "main.yml")).Operations[2]

		assert.Greater(t, deletion.Seconds, 600, placement)
	}
}
