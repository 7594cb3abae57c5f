package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTryFromASnapshot(t *testing.T) {
	const deployed, name = "../../examples/cluster-capacity.yml", "cluster-capacity"
	useServed(t, deployed, "-p", "InstanceType=m5.xlarge")
	snapshot := writeFile(t, "account.json", succeed(t, "snapshot"))
	from := func(args ...string) []string { return append([]string{"try", "--from", snapshot}, args...) }

	t.Run("an update keeps what is left out", func(t *testing.T) {
		previous := writeFile(t, "parameters.json", `[{"ParameterKey": "InstanceType", "UsePreviousValue": true}]`)
		out := succeed(t, from(deployed, "--stack-name", name, "--parameters", previous)...)
		assert.Contains(t, out, "hosts: 2 now, 0 launched, 0 terminated")
		assert.Contains(t, out, "keeps what its SSM parameter held")
		assert.NotContains(t, out, "stands in")
		assert.NotContains(t, out, "Delete stack")
	})
	t.Run("a newer image rolls", func(t *testing.T) {
		image := "/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id=ami-12345678"
		assert.Contains(t, succeed(t, from(deployed, "--stack-name", name, "--value", image)...), "hosts: 2 now, 2 launched, 2 terminated")
	})
	t.Run("another stack comes and goes beside it", func(t *testing.T) {
		out := succeed(t, from("../../examples/gpu-pool.yml", "-p", "ClusterStack="+name)...)
		assert.Contains(t, out, "Delete stack gpu-pool")
		assert.NotContains(t, out, "Delete stack "+name)
		assert.NotContains(t, out, "No stack exports")
	})
	t.Run("what the updated stack may need stays", func(t *testing.T) {
		const topic = "Resources: {Topic: {Type: AWS::SNS::Topic}}"
		out := succeed(t, from(deployed, "--stack-name", name, "--with", writeFile(t, "under.yml", topic), "--dependent", writeFile(t, "over.yml", topic))...)
		assert.Contains(t, out, "Delete stack over")
		assert.NotContains(t, out, "Delete stack under")
	})
	t.Run("a delete needs no template", func(t *testing.T) {
		assert.Contains(t, succeed(t, from("--stack-name", name, "--delete")...), "hosts: 0 now, 0 launched, 2 terminated")
	})
	t.Run("no name surprises", func(t *testing.T) {
		refused(t, 2, "give --stack-name cluster-capacity to update it", from(deployed)...)
		refused(t, 2, "did you mean cluster-capacity?", from(deployed, "--stack-name", "Cluster-Capacity")...)
		refused(t, 2, "has a stack cluster-capacity already", from("../../examples/gpu-pool.yml", "--with", deployed)...)
		refused(t, 2, "It has: cluster-capacity", from("--stack-name", "web", "--delete")...)
		refused(t, 2, "name one with --stack-name", from(deployed, "--stack-name", "web", "--delete")...)
		refused(t, 2, "--delete is for a stack of --from", "try", deployed, "--delete")
		refused(t, 1, "not a snapshot", "try", deployed, "--from", deployed)
	})
}
