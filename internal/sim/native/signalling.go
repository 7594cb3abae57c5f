package native

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"cfn-ecs-capacity/internal/cfn/userdata"
	"cfn-ecs-capacity/internal/inventory"
)

// signalling is what a host's user data says of its signal to one resource.
type signalling struct {
	sends bool
	// whyAssumed is set when sends is a guess.
	whyAssumed string
	// afterJoin is true when it asks the ECS agent or ECS about the host, as scripts do that wait for it to join.
	afterJoin bool
}

var (
	comment      = regexp.MustCompile(`(?m)^\s*#.*$|\s#[^"'\n]*$`)
	continuation = regexp.MustCompile("[\\\\`^]\r?\n")
	// The ways to signal are cfn-signal, the AWS CLI, the tools for PowerShell, an SDK and Bottlerocket's settings.
	signalCommand = regexp.MustCompile(`(?i)(cfn-signal|signal[-_]resource|Send-CFNResourceSignal)[^\n;&|]*|should-signal"?\s*=\s*true`)
	failureSignal = regexp.MustCompile(`(?i)\s(-e|--exit-code)[\s=]+[1-9]|\s(-s|--success)[\s=]+false|-status[\s=]+FAILURE`)
	initCommand   = regexp.MustCompile(`cfn-init(\.exe)?["']?\s.*`)
	resourceFlag  = regexp.MustCompile(`(?i)(?:--resource|logical-?resource-?id"?|\s-r)[\s=]+["'\\]*([^\s"'\\;&|)]+)`)
	logicalID     = regexp.MustCompile(`^[A-Za-z0-9]+$`)
	// hiddenCode is what a search cannot see into, beside the programs that package userdata does not know.
	hiddenCode = regexp.MustCompile(`(?i)base64|\bb64\b|bootstrap-(containers|commands)|docker run|\.ps1\b`)
	joinCheck  = regexp.MustCompile(`:51678/|(list|describe)-container-instances`)
)

// readSignalling searches user data, and the Metadata that it gives to cfn-init. It follows no control flow, since
// a signal is often sent from a trap.
func readSignalling(userData, resource string, metadata func(logicalID string) (map[string]any, error)) signalling {
	if !utf8.ValidString(userData) {
		return signalling{sends: true, whyAssumed: "is not text"}
	}
	if _, standIn := inventory.StoodInFor([]byte(userData)); standIn {
		return signalling{sends: true, whyAssumed: "is not in the snapshot"}
	}
	text, whyAssumed := commands(userData), ""
	for _, command := range initCommand.FindAllString(text, -1) {
		section, err := metadata(resourceOf(command))
		if err != nil {
			whyAssumed = "gives cfn-init Metadata that cannot be read"
		}
		text += "\n" + commands(flattened(section["AWS::CloudFormation::Init"]))
	}
	found := signalling{sends: true, afterJoin: joinCheck.MatchString(text)}
	for _, command := range signalCommand.FindAllString(text, -1) {
		if strings.HasPrefix(command, "should-signal") {
			command = text
		}
		switch named := resourceOf(command); {
		case failureSignal.MatchString(command):
		case named == resource:
			return found
		case !logicalID.MatchString(named):
			whyAssumed = "does not spell out which resource it signals"
		}
	}
	if whyAssumed == "" && (hiddenCode.MatchString(text) || runsUnseen(userData, metadata)) {
		whyAssumed = "runs code that is not in the template"
	}
	found.sends, found.whyAssumed = whyAssumed != "", whyAssumed
	return found
}

func runsUnseen(userData string, metadata func(logicalID string) (map[string]any, error)) bool {
	agent := userdata.Read([]byte(userData), func(_, resource string) (map[string]any, bool) {
		section, err := metadata(resource)
		return section, err == nil
	})
	return agent.MayInstall || agent.Unknown != ""
}

func commands(script string) string {
	return continuation.ReplaceAllString(comment.ReplaceAllString(script, ""), " ")
}

func resourceOf(command string) string {
	if match := resourceFlag.FindStringSubmatch(command); match != nil {
		return match[1]
	}
	return ""
}

// flattened gives each member a line, and a list one line, since a command may be a list of words.
func flattened(value any) string {
	var parts []string
	switch v := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, name+": "+flattened(v[name])+"\n")
		}
	case []any:
		for _, item := range v {
			parts = append(parts, flattened(item)+" ")
		}
	case nil:
	default:
		return fmt.Sprint(v)
	}
	return strings.Join(parts, "")
}
