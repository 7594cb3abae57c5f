package cli_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

const (
	freshHosts  = "../../examples/fresh-hosts.yml"
	publicImage = "/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id"
)

func TestALifetimeOfAWeekRenewsEachHostTwiceIn400Hours(t *testing.T) {
	if testing.Short() {
		t.Skip("plays 24,000 runs of the steward")
	}
	period := tryJSON(t, 0, freshHosts, "--run-for", "400h").Operations[1]

	assert.Equal(t, map[string]int{"now": 2, "launched": 4, "terminated": 4, "draining": 0}, period.Hosts)
	assert.EqualValues(t, 4, period.Services[0]["lowest"])
	assert.Empty(t, period.Harm)
}

func TestAMovedImageThatCrashesCostsNoOldHost(t *testing.T) {
	d := tryJSON(t, 0, freshHosts, "--run-for", "16h", "--move-image", publicImage+"=ami-2", "--fault", "crashing-image=ami-2", "--allow", "short")

	assert.Equal(t, map[string]int{"now": 2, "launched": 2, "terminated": 2, "draining": 0}, d.Operations[1].Hosts)
	assert.Equal(t, 4, d.Operations[1].Tasks["now"])
	assert.Regexp(t, "alarm.*no host is renewed.*ami-2.*Only AWS can set.*ImageId set to a good image, such as ami-", strings.Join(d.Notes, "\n"))
}

func TestAnImageThatCannotMoveIsRefused(t *testing.T) {
	assert.Contains(t, run(t, "try", freshHosts, "--move-image", publicImage+"=ami-2").err, "--run-for")
	assert.Contains(t, run(t, "try", freshHosts, "--run-for", "1h", "--move-image", "/other=ami-2").err, publicImage)
	assert.Contains(t, run(t, "try", freshHosts, "--run-for", "1h", "--move-image", publicImage+"=2").err, "not an image's id")
}

func TestStatusShowsABadImageAndTheWayOut(t *testing.T) {
	serveAccount(t, 2*time.Hour, func(account *sim.Account, stacks *stack.Runner) {
		follows := strings.NewReplacer("ami-1", "resolve:ssm:/hosts", "ScaleIn: {Force: true}", "Renewal: {OnImageChange: true}\n      RollingUpdate: {Enabled: false}")
		parsed, err := template.Parse("shop.yml", []byte(follows.Replace(oneHost)))
		require.NoError(t, err)
		account.Compute.SetImage("ami-2", compute.Image{NeverJoins: true})
		account.Compute.SetImageParameter("/hosts", "ami-2")
		require.NoError(t, stacks.Update("shop", stack.Input{Template: parsed}).Err())
		account.Loop.Wait(nil, 80*time.Minute)
	})
	assert.Regexp(t, `(?s): bad image\n.*ami-2.*has not joined.*Set /hosts to a good image`, succeed(t, "status", "shop"))
}
