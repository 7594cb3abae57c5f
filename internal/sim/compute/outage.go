package compute

import "time"

// Outage is the actor that takes the hosts of a failed zone.
const Outage = "the outage"

// outageNoticed is how long EC2's status checks take to give up on an instance (assumed).
const outageNoticed = 2 * time.Minute

// FailZone makes a zone fail for d. Its hosts stop responding and never return, and groups launch in their other zones
// until it has recovered (Auto Scaling User Guide, "Control which Auto Scaling instances terminate during scale in").
func (w *World) FailZone(zone string, d time.Duration) {
	w.levers.failedUntil[zone] = later(w.levers.failedUntil[zone], w.now().Add(d))
	why := termination{"its zone failed", actor{name: Outage}}
	for _, in := range w.instances.all {
		switch {
		case in.zone != zone || in.cur.power == powerShuttingDown || in.cur.power == powerTerminated:
		case in.cur.warm:
			in.terminate(why)
		case in.host == nil:
			in.powerOff(why)
		default:
			in.host.setConnected(false)
			w.after(outageNoticed, func() { in.powerOff(why) })
		}
	}
	w.after(d, func() {
		for _, g := range w.groups.all {
			g.wake()
		}
	})
}

// places are where the group can launch now.
func (g *group) places() []place {
	return filtered(g.w.placesOf(&g.cur.spec), func(p place) bool { return !g.w.now().Before(g.w.levers.failedUntil[p.zone]) })
}
