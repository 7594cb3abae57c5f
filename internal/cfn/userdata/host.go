package userdata

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Where the agent's settings are on Linux. configFile wins over imageConfigFile (aws/amazon-ecs-agent, ecs-init/docker/docker.go).
const (
	configFolder    = "/etc/ecs"
	configFile      = configFolder + "/ecs.config"
	imageConfigFile = "/var/lib/ecs/ecs.config"
)

// The work on one user data is bounded by a budget, in bytes handled or their like.
const (
	budget    = 32 << 20
	stepCost  = 512
	parseCost = 16
	mostDepth = 200
)

// host is what the user data has done to a Linux host so far.
type host struct {
	metadata Metadata
	// files has the contents of those that were written, by absolute path, and of pipes.
	files      map[string]string
	mayInstall bool

	spent, depth, pipes int
}

func newHost(metadata Metadata) *host { return &host{metadata: metadata, files: map[string]string{}} }

func (h *host) exhausted() bool { return h.spent > budget }

func (h *host) spend(cost int) bool {
	h.spent += cost
	return !h.exhausted()
}

// enter reports whether there is room for one more level of nesting. leave must follow either way.
func (h *host) enter() bool {
	if h.depth++; h.depth > mostDepth {
		h.spend(budget)
	}
	return h.spend(stepCost)
}

func (h *host) leave() { h.depth-- }

func resolve(dir, name string) string {
	if path.IsAbs(name) || !known(name[:min(len(name), len(computed))]) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// read takes the agent's file to be empty on the image.
func (h *host) read(name string) string {
	text, written := h.files[name]
	if !written && name != configFile && name != "/dev/null" {
		return computed.line()
	}
	h.spend(len(text))
	return text
}

// write drops what goes to the console, whose name is empty, or to a device.
func (h *host) write(name, text string, appends bool) {
	if appends {
		text = h.files[name] + text
	}
	switch {
	case !h.spend(len(text)+stepCost) || name == "" || strings.HasPrefix(name, "/dev/"):
	case !known(name) && (strings.Contains(text, clusterKey) || path.Base(name) == path.Base(configFile)):
		h.runUnseen(computed)
	default:
		h.files[name] = text
	}
}

func (h *host) putFile(name, text string, appends bool) { h.write(resolve("/", name), text, appends) }

// runUnseen notes something that may have named the cluster. It is taken not to overrule a name that the user data gives
// itself, before or after: most such scripts install something else.
func (h *host) runUnseen(why unknown) {
	if h.mayInstall = true; h.spend(len(h.files[configFile])) && !strings.HasPrefix(h.files[configFile], why.line()) {
		h.files[configFile] = why.line() + h.files[configFile]
	}
}

var agentPackage = regexp.MustCompile(`ecs-init|ecs-agent|^ecs$`)

func (h *host) install(packages []string) {
	h.mayInstall = h.mayInstall || !known(packages...) || slices.ContainsFunc(packages, agentPackage.MatchString)
}

// start runs a script as cloud-init does.
func (h *host) start(text string) { h.newShell().execute(text, nil, streams{}) }

// runAtBoot matches the files that the system acts on by itself.
var runAtBoot = regexp.MustCompile(`^/(etc/(systemd/system|init|rc|cron)|(usr/)?lib/systemd/|var/lib/cloud/scripts/|etc/ecs/ecs\.config\.json)`)

func (h *host) settings() settings {
	if h.exhausted() {
		h.mayInstall = true
		return settings{clusterKey: string(tooLarge)}
	}
	var started, mentioned bool
	for name, text := range h.files {
		started = started || runAtBoot.MatchString(name)
		mentioned = mentioned || name != configFile && (strings.Contains(text, clusterKey) || strings.Contains(text, `"Cluster"`))
	}
	s := parseSettings(h.files[imageConfigFile])
	maps.Copy(s, parseSettings(h.files[configFile]))
	if started && mentioned {
		s[clusterKey], h.mayInstall = cmp.Or(s[clusterKey], string(unseen)), true
	}
	return s
}
