package packing

import (
	"encoding/json"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func decode[T any](t *testing.T, members string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte("{"+members+"}"), &value))
	return value
}

func newTask(t *testing.T, service, definition string) Task {
	t.Helper()
	return NewTask(types.Task{Group: aws.String("service:web")},
		decode[types.Service](t, `"Status":"ACTIVE","DesiredCount":3,"RunningCount":3`+service),
		decode[types.TaskDefinition](t, definition))
}

func TestNewHostReadsFreeAmountsAndTakenPorts(t *testing.T) {
	h := NewHost(decode[types.ContainerInstance](t, `
		"RegisteredResources":[{"Name":"CPU","IntegerValue":2048},{"Name":"MEMORY","IntegerValue":4000}],
		"RemainingResources":[{"Name":"CPU","IntegerValue":1536},{"Name":"MEMORY","IntegerValue":1000},
			{"Name":"GPU","StringSetValue":["g1"]},{"Name":"PORTS","StringSetValue":["22"]},{"Name":"PORTS_UDP","StringSetValue":["53"]}]`))
	assert.Equal(t, Amounts{1536, 1000, 1}, h.Free)
	assert.Equal(t, []Port{{22, false}, {53, true}}, h.TakenPorts)
	assert.Equal(t, 75, h.Used())
	assert.Equal(t, 100, NewHost(types.ContainerInstance{}).Used(), "a host of unknown size is never under-used")
}

func TestNewTaskAddsUpItsContainers(t *testing.T) {
	const containers = `"ContainerDefinitions":[
		{"Cpu":100,"Memory":900,"MemoryReservation":200,"PortMappings":[{"ContainerPort":80},{"ContainerPort":53,"HostPort":53,"Protocol":"udp"}]},
		{"Cpu":50,"Memory":64,"ResourceRequirements":[{"Type":"GPU","Value":"2"}]}]`
	bridge := newTask(t, "", containers)
	assert.Equal(t, Task{Group: "service:web", Needs: Amounts{150, 264, 2}, Ports: []Port{{53, true}}}, bridge)
	assert.Equal(t, []Port{{80, false}, {53, true}}, newTask(t, "", containers+`,"NetworkMode":"host"`).Ports)

	vpc := newTask(t, "", containers+`,"NetworkMode":"awsvpc","Cpu":"256","Memory":"1024"`)
	assert.Equal(t, Amounts{256, 1024, 2, 1}, vpc.Needs)
	assert.Empty(t, vpc.Ports)
}

func TestNewTaskJoinsTheConstraintsOfServiceAndDefinition(t *testing.T) {
	task := newTask(t, `,"PlacementConstraints":[{"Type":"distinctInstance"},{"Type":"memberOf","Expression":"attribute:a exists"}]`,
		`"PlacementConstraints":[{"Type":"memberOf","Expression":"attribute:b == c"}],"RuntimePlatform":{"CpuArchitecture":"ARM64"}`)
	assert.True(t, task.Distinct)
	assert.Equal(t, []string{"attribute:b == c", "attribute:ecs.cpu-architecture == arm64", "attribute:a exists"}, task.MemberOf)
}

func TestWhatCannotBeForeseenPinsATask(t *testing.T) {
	for _, c := range [][3]string{
		{`,"Tags":[{"Key":"ecs-capacity:move","Value":"never"}]`, "", "is tagged"},
		{`,"Deployments":[{},{}]`, "", "steady state"},
		{`,"RunningCount":2`, "", "steady state"},
		{`,"DeploymentConfiguration":{"MinimumHealthyPercent":75,"MaximumPercent":125}`, "", "deployment configuration"},
		{`,"PlacementConstraints":[{"Type":"memberOf","Expression":"not(task:group == db)"}]`, "", "depends on other tasks"},
		{`,"PlacementConstraints":[{"Type":"novel"}]`, "", "unknown type"},
		{"", `"Cpu":"1 vCPU"`, "not a count"},
		{"", `"ContainerDefinitions":[{"ResourceRequirements":[{"Type":"NeuronDevice","Value":"1"}]}]`, "a device"},
		{"", `"ContainerDefinitions":[{"PortMappings":[{"ContainerPortRange":"1-9"}]}]`, "range of host ports"},
	} {
		assert.Contains(t, newTask(t, c[0], c[1]).Pinned, c[2])
	}
}
