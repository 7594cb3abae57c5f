package migrate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/convert/source"
	"cfn-ecs-capacity/internal/cfn/template"
)

// ownMarks are question marks that can only be the author's: a shell's exit code, and a field of a schedule.
var ownMarks = regexp.MustCompile(`\$\?|cron\([^)]*\)`)

// lostCharacters refuses a deployed text in which a value may not be what was deployed: see template.AsReturned. No
// rehearsal could tell, and one changed character of user data makes a native UpdatePolicy replace every host.
func lostCharacters(path, text string) error {
	doc, err := source.Parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	var first []string
	for _, section := range doc.Root().Children() {
		section.Walk(func(n source.Node) {
			if first == nil && deploys(n.Path) && strings.Contains(ownMarks.ReplaceAllString(n.Text(), "")+n.Name(), "?") {
				first = n.Path
			}
		})
	}
	if first == nil {
		return nil
	}
	return template.Problems{{File: path, Line: doc.Root().LineOf(first), Path: strings.Join(first, "."), Cause: "has a question mark, " +
		"which CloudFormation also returns for any character outside ASCII, so this text may not be what is deployed: name the source with --template"}}
}

// deploys reports whether the text at a path can reach a resource or an export.
func deploys(path []string) bool {
	switch path[0] {
	case "Parameters":
		return slices.Contains(path[1:], "Default")
	case "Outputs":
		return len(path) < 3 || path[2] != "Description"
	}
	return slices.Contains([]string{"Resources", "Mappings", "Conditions", "Globals", "Hooks"}, path[0])
}
