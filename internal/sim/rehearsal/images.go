package rehearsal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// checkMovedImages refuses a parameter that no launch template has as its image, since moving it would show nothing.
func (t *trial) checkMovedImages() error {
	known := t.Compute.ImageParameters()
	for _, name := range slices.Sorted(maps.Keys(t.MovedImages)) {
		if !slices.Contains(known, parameterName(name)) {
			return fmt.Errorf("--move-image: no launch template has the ImageId resolve:ssm:%s. The parameters that are named so: %s",
				parameterName(name), cmp.Or(strings.Join(known, ", "), "none"))
		}
		if !strings.HasPrefix(t.MovedImages[name], "ami-") {
			return fmt.Errorf("--move-image: %q is not an image's id, such as ami-2", t.MovedImages[name])
		}
	}
	return nil
}

func parameterName(given string) string { return strings.TrimPrefix(given, "resolve:ssm:") }

func (t *trial) moveImages() {
	for name, image := range t.MovedImages {
		t.Compute.SetImageParameter(parameterName(name), image)
	}
	if len(t.MovedImages) > 0 {
		t.updated = true
		t.Faults.strike(t.Compute)
	}
}

// noteStewardTrouble tells what the installation's alarm would have.
func (t *trial) noteStewardTrouble() {
	if stats := t.Stacks.Stats(); stats.StewardFailures > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("The steward reported trouble in %d of its %d runs, which counts towards the installation's alarm. Last: %s",
			stats.StewardFailures, stats.StewardRuns, stats.LastStewardFailure))
	}
}
