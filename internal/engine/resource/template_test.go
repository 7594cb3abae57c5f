package resource

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATemplateReadsAlikeInYAMLAndJSON(t *testing.T) {
	for format, body := range map[string]string{
		"YAML": `
Resources:
  Hosts: {Type: AWS::AutoScaling::AutoScalingGroup, DeletionPolicy: &keep Retain}
  Provider: {Type: AWS::ECS::CapacityProvider, DeletionPolicy: *keep, Condition: Managed}
  Cleaner:
    Type: Custom::Cleaner
    DeletionPolicy: !Ref Retain
    Properties: {Group: !Ref Hosts, Text: !Sub "of ${Provider.Name}", Path: a/web}
`,
		"JSON": `{"Resources": {
	"Hosts": {"Type": "AWS::AutoScaling::AutoScalingGroup", "DeletionPolicy": "Retain"},
	"Provider": {"Type": "AWS::ECS::CapacityProvider", "DeletionPolicy": "Retain", "Condition": "Managed"},
	"Cleaner": {"Type": "Custom::Cleaner", "DeletionPolicy": {"Ref": "Retain"},
		"Properties": {"Group": {"Ref": "Hosts"}, "Text": {"Fn::Sub": "of ${Provider.Name}"}, "Path": "a\/web"}}}}`,
	} {
		t.Run(format, func(t *testing.T) {
			template := parseTemplate([]byte(body))
			require.Len(t, template, 3)
			assert.Equal(t, Declaration{Type: "AWS::AutoScaling::AutoScalingGroup", DeletionPolicy: "Retain", DeletesReplaced: true}, template["Hosts"])
			assert.True(t, template["Provider"].Retained() && template["Provider"].Conditional)

			cleaner := template["Cleaner"]
			assert.False(t, cleaner.Retained() || cleaner.Deletes, "a function may give any policy")
			for name, want := range map[string]bool{"Hosts": true, "Provider": true, "web": true, "Host": false, "": false} {
				assert.Equal(t, want, cleaner.Mentions(name), name)
			}
		})
	}
}

func TestWhatIsNoTemplateReadsAsNone(t *testing.T) {
	for _, body := range []string{"", "[1]", "Resources: 3", "Resources: {a: [", `{"Resources": {}}`} {
		assert.Nil(t, parseTemplate([]byte(body)), body)
	}
}
