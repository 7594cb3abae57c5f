package compute

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/standin"
)

const imageAlias = "resolve:ssm:"

// SetImageParameter gives an SSM parameter the image that launch templates which name it launch from now on.
func (w *World) SetImageParameter(name, image string) { w.levers.parameters[name] = image }

// ImageParameters returns the SSM parameters that launch templates name as their image, sorted.
func (w *World) ImageParameters() []string {
	names := map[string]bool{}
	for _, t := range w.templates.all {
		for _, v := range t.versions {
			if name, is := strings.CutPrefix(str(v.data.ImageId), imageAlias); is && !t.deleted {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// resolveImage reads a parameter at each launch (Auto Scaling User Guide, "Use AWS Systems Manager parameters instead of AMI
// IDs in launch templates"). One that nobody has set has a stand-in.
func (w *World) resolveImage(id string) string {
	if name, is := strings.CutPrefix(id, imageAlias); is {
		return cmp.Or(w.levers.parameters[name], standin.Image(name))
	}
	return id
}

// guessImageParameters gives each parameter, which a snapshot does not read, the image of the last host launched from it.
func (l *loader) guessImageParameters() {
	for _, in := range slices.SortedStableFunc(slices.Values(l.instances.all), func(a, b *instance) int { return a.born.Compare(b.born) }) {
		if in.template == nil || in.image == "" {
			continue
		}
		if _, version, err := l.resolveTemplate(in.template); err == nil && strings.HasPrefix(str(version.data.ImageId), imageAlias) {
			l.SetImageParameter(strings.TrimPrefix(*version.data.ImageId, imageAlias), in.image)
		}
	}
}
