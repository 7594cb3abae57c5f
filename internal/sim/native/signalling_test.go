package native

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhetherUserDataSignals(t *testing.T) {
	const yes, no, assumed = "yes", "no", "assumed"
	for script, want := range map[string]string{
		"/opt/aws/bin/cfn-signal -e $? \\\r\n  --stack s --resource=Hosts":                  yes,
		"trap 'cfn-signal -e 1 --resource Hosts' ERR; cfn-signal -e 0 --resource 'Hosts'":   yes,
		"aws cloudformation signal-resource --logical-resource-id Hosts --status SUCCESS":   yes,
		"<powershell>\ncfn-signal.exe -e $LASTEXITCODE `\n --resource Hosts\n</powershell>": yes,
		"[settings.cloudformation]\nlogical-resource-id = \"Hosts\"\nshould-signal = true":  yes,
		"[settings.cloudformation]\nlogical-resource-id = \"Hosts\"\nshould-signal = false": no,
		"echo done # cfn-signal --resource Hosts":                                           no,
		"cfn-signal --resource HostsOfOld":                                                  no,
		"id=$(curl -s http://localhost/id)":                                                 no,
		"/opt/team/bin/boot":                                                                assumed,
		"cfn-signal -e 1 --resource Hosts":                                                  no,
		"":                                                                                  no,
		"cfn-signal --resource \"$GROUP\"":                                                  assumed,
		"aws s3 cp s3://bucket/boot - | bash":                                               assumed,
		"cfn-init --stack other --resource Launch":                                          assumed,
		"\x1f\x8b\x08": assumed,
	} {
		got := readSignalling(script, "Hosts", func(string) (map[string]any, error) { return nil, errors.New("not in the stack") })
		assert.Equal(t, want != no, got.sends, script)
		assert.Equal(t, want == assumed, got.whyAssumed != "", script)
	}
}
