package install

import (
	"fmt"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/awsapi/tags"
)

// checkLimits refuses to install roles that reach further than someone has said they should.
func (a *Account) checkLimits(installed *Stack, parameters map[string]string) error {
	const roles, groups = "PassableRoleArns", "AutoScalingGroupArns"
	example := slices.DeleteFunc(pairs(parameters), func(p string) bool { return p == roles+"=" })
	given := func(key string) bool {
		return slices.ContainsFunc(example, func(p string) bool { return strings.HasPrefix(p, key+"=") })
	}
	// A stack without this output has its asterisks by default, not by choice.
	unchosen := func(key string) bool {
		return installed.Output("ManageTag") == "" && installed.values()[key] == "*"
	}
	fresh := installed.Output(roleOutput) == ""
	var causes []string
	if !given(roles) && (fresh || unchosen(roles) || len(example) < len(parameters)) {
		causes = append(causes, roles+" needs a value: the roles that hosts and lifecycle hooks may be given. Anyone who may "+
			"create a stack can act with them. Give * to allow every role.")
		example = append(example, roles+"=arn:aws:iam::"+a.ID+":role/ecs-host-*")
	}
	if !given(groups) && !fresh && unchosen(groups) {
		causes = append(causes, groups+" is *, so anyone who may create a stack can terminate any group's hosts. Left empty, it "+
			"allows the groups that these types created and those tagged "+tags.Manage+"=true: first tag each group that "+
			"you have adopted or imported, or that backs a CapacityProvider of these types. Give * to allow every group.")
		example = append(example, groups+"=")
	}
	if len(causes) == 0 {
		return nil
	}
	return fmt.Errorf("nothing was changed.\n%s\nRun it again with, for example:\n  %s", strings.Join(causes, "\n"), a.Spell(example))
}
