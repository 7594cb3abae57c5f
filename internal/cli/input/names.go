package input

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cli/console"
)

var (
	reservedPrefix = regexp.MustCompile(`(?i)^(aws|ecs|fargate)`)
	notInName      = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// StackName makes a valid name that is not taken out of a file's name.
func StackName(file string, taken []string) string {
	const longest = 100
	base, _, _ := strings.Cut(filepath.Base(file), ".")
	base = strings.Trim(notInName.ReplaceAllString(base, "-"), "-")
	if base = base[:min(len(base), longest)]; strings.IndexFunc(base, unicode.IsLetter) != 0 {
		base = strings.TrimSuffix("stack-"+base, "-")
	}
	name := base
	for n := 2; slices.Contains(taken, name); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}

// UnreservedStackName is StackName for a stack that may have a provider. ECS would refuse the name that a native one
// generates in a stack such as ecs-cluster.
func UnreservedStackName(file string, taken []string) string {
	return StackName(reservedPrefix.ReplaceAllString(filepath.Base(file), "stack-$0"), taken)
}

// StackNames lists the stacks that have a name so far.
func StackNames(projects []*project.Project) []string {
	var names []string
	for _, p := range projects {
		for _, root := range p.Roots {
			if root.Name != "" {
				names = append(names, root.Name)
			}
		}
	}
	return names
}

// CheckDistinct keeps one stack from being played as an update of another.
func CheckDistinct(projects []*project.Project) error {
	seen := map[string]bool{}
	for _, name := range StackNames(projects) {
		if seen[name] {
			return console.Usagef("two stacks are named %s, and there is one simulated account and Region: "+
				"give each assembly once, or the folder of one stage", name)
		}
		seen[name] = true
	}
	return nil
}
