package compute

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"time"

	"cfn-ecs-capacity/internal/cfn/ami"
	"cfn-ecs-capacity/internal/cfn/userdata"
	"cfn-ecs-capacity/internal/inventory"
)

// Stacks is what booting hosts need of CloudFormation.
type Stacks interface {
	// Metadata is a userdata.Metadata. It may wait in simulated time.
	Metadata(stack, resource string) (metadata map[string]any, known bool)
	// ClusterOf returns the cluster that a group's template is about, or "".
	ClusterOf(group string) string
	// Note tells the user what was assumed about hosts, or why they will not join.
	Note(text string)
}

// UseStacks lets cfn-init read the stacks' metadata.
func (w *World) UseStacks(stacks Stacks) { w.stacks = stacks }

// agentSettings is what an instance's image and user data tell the ECS agent.
type agentSettings struct {
	userData []byte
	// parsed is nil while it depends on a stack's metadata, which each host fetches as it boots.
	parsed *userdata.Agent

	// The rest is set once the instance has booted. assumed says why the cluster is not known.
	booted, absent   bool
	cluster, assumed string
	// system is empty where nothing tells.
	system       string
	attributes   map[string]string
	spotDraining bool
	// stopTimeout is zero when it is not set.
	stopTimeout time.Duration
}

// parseUserData reports whether the user data is in base64.
func parseUserData(encoded *string) (agentSettings, bool) {
	data, err := base64.StdEncoding.DecodeString(str(encoded))
	if told, is := inventory.StoodInFor(data); is {
		return agentSettings{userData: data, parsed: &told}, err == nil
	}
	settings := agentSettings{userData: data, parsed: new(userdata.Agent)}
	parsed := userdata.Read(data, func(string, string) (map[string]any, bool) {
		settings.parsed = nil
		return nil, false
	})
	if settings.parsed != nil {
		settings.parsed = &parsed
	}
	return settings, err == nil
}

// startAgent goes through the user data, once, and then lets the agent join.
func (in *instance) startAgent() {
	switch w := in.w; {
	case in.agent.parsed != nil:
		in.configure(*in.agent.parsed)
	case w.stacks == nil:
		in.configure(userdata.Read(in.agent.userData, nil))
	default:
		w.gw.Loop.Go(func() { in.configure(userdata.Read(in.agent.userData, w.stacks.Metadata)) })
	}
}

var formatNames = map[userdata.Format]string{userdata.Linux: "cloud-init", userdata.Bottlerocket: "Bottlerocket", userdata.Windows: "Windows"}

// configure takes an image of which nothing is known to suit the user data. If there is none, the image may have its
// cluster built in.
func (in *instance) configure(told userdata.Agent) {
	image := in.w.imageOf(in.image)
	format := cmp.Or(formatOf(image), told.Format)
	switch {
	case told.Format == userdata.Empty && image.Kind == ami.Unknown:
		told.Unknown = "is empty, and their image may name one"
	case told.Format != userdata.Empty && told.Format != format:
		in.note("have user data for %s on an image that needs it for %s.", formatNames[told.Format], formatNames[format])
		told = userdata.Agent{}
	case told.Cluster == "" && told.Unknown == "":
		in.note("have user data that names no cluster, so they look for the one named %s.", defaultCluster)
	case told.NoShebang:
		in.note("have user data with no #! line. It is read as a shell script here, but in AWS cloud-init would not run it, " +
			"and they would not join the cluster that it names: start it with #!/bin/bash.")
	}
	a := &in.agent
	a.booted, a.cluster, a.assumed = true, cmp.Or(told.Cluster, defaultCluster), told.Unknown
	a.attributes, a.spotDraining, a.stopTimeout = told.Attributes, told.SpotDraining, told.StopTimeout
	a.system = map[userdata.Format]string{userdata.Linux: systemLinux, userdata.Bottlerocket: systemLinux, userdata.Windows: systemWindows}[format]
	if a.absent = image.Kind == ami.NoAgent && !told.MayInstall; a.absent {
		in.note("have no ECS agent: their image is not ECS-optimized, and their user data installs none.")
	}
	in.join()
}

func (in *instance) note(format string, args ...any) {
	if in.w.stacks != nil {
		in.w.stacks.Note("The hosts of " + in.group.name + " " + fmt.Sprintf(format, args...))
	}
}

// wantedCluster returns the cluster that the agent asks for, or nil if there is none such yet.
func (in *instance) wantedCluster() *cluster {
	if in.agent.assumed == "" {
		return in.w.clusters.byName[in.agent.cluster]
	}
	cl := in.group.likelyCluster()
	if cl != nil {
		in.note("are assumed to join %s. Their cluster cannot be known: the user data %s.", cl.name, in.agent.assumed)
	}
	return cl
}

// likelyCluster is that of the group's provider, else that of its template, else the oldest.
func (g *group) likelyCluster() *cluster {
	w := g.w
	if p := g.liveProvider(); p != nil && len(p.clusters()) > 0 {
		return p.clusters()[0]
	}
	if w.stacks != nil {
		if name := w.stacks.ClusterOf(g.name); name != "" {
			return w.clusters.byName[shortName(name)]
		}
	}
	return cmp.Or(filtered(w.clusters.all, func(cl *cluster) bool { return cl.cur.status == statusActive })...)
}
