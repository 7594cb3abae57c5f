package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNamespacesThatTheRegistryRefusesAreRefusedFirst(t *testing.T) {
	for _, name := range []string{"", "A", "My-Org", "Org::ECS", "aws", "Custom"} {
		_, err := ParseOrg(name)
		assert.ErrorContains(t, err, "ORG="+name)
	}
}

func TestAMisspeltParameterIsRefused(t *testing.T) {
	t.Chdir("../../..")
	assert.NoError(t, checkParameters([]string{"StewardMode=OFF", "PermissionsBoundaryArn="}))
	for _, parameter := range []string{"ClusterArn=x", "StewardMode"} {
		assert.ErrorContains(t, checkParameters([]string{parameter}), "ClusterArns")
	}
}
