package cloud

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Quirk is a behaviour of AWS that is assumed, or on which sources disagree. Off, the simulator takes the likelier
// reading; on, the other one, which Description gives.
type Quirk struct {
	Name, Description string
	On                bool
}

// DefineQuirk registers a quirk, turned off. Services call it when they are constructed.
func (g *Gateway) DefineQuirk(name, description string) {
	g.quirks[name] = &Quirk{Name: name, Description: description}
}

// Quirk reports whether a quirk is on. Ask at the moment of use: quirks are set after the services are constructed.
func (g *Gateway) Quirk(name string) bool {
	q := g.quirks[name]
	if q == nil {
		panic(fmt.Sprintf("cloud: quirk %q was never defined", name))
	}
	return q.On
}

// SetQuirk turns a quirk on or off.
func (g *Gateway) SetQuirk(name string, on bool) error {
	q := g.quirks[name]
	if q == nil {
		return fmt.Errorf("unknown quirk %q; there are: %s", name, strings.Join(slices.Sorted(maps.Keys(g.quirks)), ", "))
	}
	q.On = on
	return nil
}

// Quirks lists every quirk, by name.
func (g *Gateway) Quirks() []Quirk {
	list := make([]Quirk, 0, len(g.quirks))
	for _, name := range slices.Sorted(maps.Keys(g.quirks)) {
		list = append(list, *g.quirks[name])
	}
	return list
}
