package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// The ways to roll a group.
const ours, rollingUpdate, instanceRefresh = "`Org::ECS::AutoScalingGroup`", "Native rolling update", "Native instance refresh"

// crashAfter is how long a task lasts on the crashing image.
const crashAfter = 30 * time.Second

// Peer is a way to roll a group, at one setting.
type Peer struct {
	Way string `json:"way"`
	// Setting has the members of the UpdatePolicy that differ from their defaults, or ours.
	Setting string `json:"setting"`
	// Unprotected turns off managed termination protection. Managed scaling and draining are always on.
	Unprotected bool    `json:"unprotected"`
	Good        Outcome `json:"good_image"`
	// Crashing is measured only for the peers that are compared.
	Crashing *Outcome `json:"crashing_image,omitempty"`
}

// Outcome is how a roll went.
type Outcome struct {
	Status string  `json:"status"`
	Took   float64 `json:"took_s"`
	// Gone is the time until the stack had ended and the old instances had left the group too. It is 0 if any stay.
	Gone         float64 `json:"old_hosts_gone_s"`
	MovesPerTask float64 `json:"moves_per_task"`
	// Lowest is the fewest tasks that a service had running, of Desired.
	Lowest  int `json:"lowest_running"`
	Desired int `json:"desired"`
	// Broken counts the services that the account has left short for good, and Harm has the kinds of all harm.
	Broken int            `json:"broken_services"`
	Harm   []verdict.Kind `json:"harm"`
}

func (o Outcome) harmless() bool { return o.Gone > 0 && len(o.Harm) == 0 }

// contenders are our two settings, each native way at its defaults, and the settings among which the fastest is sought.
func contenders(hosts int) []Peer {
	peers := []Peer{{Way: ours}, {Way: ours, Setting: "CanaryHosts: 0, StableSeconds: 0"}}
	add := func(way, setting string, args ...any) {
		peers = append(peers, Peer{Way: way, Setting: fmt.Sprintf(setting, args...)})
	}
	add(rollingUpdate, "")
	for _, batch := range []int{hosts, ceilDiv(hosts, 2), ceilDiv(hosts, 5)} {
		for _, kept := range []int{0, hosts / 2, hosts} {
			add(rollingUpdate, "MaxBatchSize: %d, MinInstancesInService: %d", min(batch, 100), kept)
		}
	}
	// At its defaults a refresh waits for protected instances. The other settings end them regardless.
	peers = append(peers, Peer{Way: instanceRefresh}, Peer{Way: instanceRefresh, Unprotected: true})
	for _, percent := range [][2]int{{100, 200}, {100, 150}, {50, 150}, {50, 100}, {0, 100}} {
		for _, warmup := range []int{0, 45} {
			add(instanceRefresh, "MinHealthyPercentage: %d, MaxHealthyPercentage: %d, InstanceWarmup: %d, ScaleInProtectedInstances: Refresh", percent[0], percent[1], warmup)
		}
	}
	return peers
}

func (p Peer) input(w *world, image string) stack.Input {
	if p.Way == ours {
		return w.capacity(blue, w.Hosts, image)
	}
	policy := "    UpdatePolicy: {AutoScalingRollingUpdate: {%s}}\n"
	if p.Way == instanceRefresh {
		policy = "    UpdatePolicy: {AutoScalingInstanceRefresh: {Strategy: Rolling, Preferences: {%s}}}\n"
	}
	return stack.Input{Template: w.template("native.yml", fmt.Sprintf(policy, p.Setting)), Parameters: map[string]string{
		"Hosts": strconv.Itoa(w.Hosts), "MaxSize": strconv.Itoa(2 * w.Hosts), "Image": image, "Protection": strconv.FormatBool(!p.Unprotected),
	}}
}

// roll is an error only if the roll could not be tried. That it fails or does harm is its outcome.
func (p Peer) roll(size Size, image compute.Image) (o Outcome, err error) {
	w := usualWorld(Case{Size: size, NoWaits: p.Setting != "", Seed: 1})
	judge := verdict.New(w.Account, w.runner)
	w.Compute.SetImage(newImage, image)
	if in := p.input(w, oldImage); w.err == nil {
		w.fail(w.runner.Create(blue, in).Err())
	}
	if w.addTasks(true); w.err == nil {
		w.startMeter()
		o.record(w, w.runner.Update(blue, p.input(w, newImage)), judge)
	}
	if err := w.close(); err != nil {
		return o, fmt.Errorf("%s {%s}: %w", p.Way, p.Setting, err)
	}
	return o, nil
}

func (o *Outcome) record(w *world, result stack.Result, judge *verdict.Judge) {
	o.Status, o.Took = string(result.Status), result.Took.Seconds()
	if result.Completed() {
		w.until("the old hosts have gone", time.Hour, func() bool {
			return !slices.ContainsFunc(w.Compute.Hosts(blue), func(h compute.Host) bool { return h.Image == oldImage })
		})
		o.Gone = w.Loop.Now().Sub(result.Start).Seconds()
	}
	for _, harm := range judge.Settle() {
		o.Harm = slices.Compact(append(o.Harm, harm.Kind))
	}
	o.MovesPerTask = w.movesPerTask()
	services := w.Compute.Services()
	worst := slices.MinFunc(services, func(a, b compute.ServiceCount) int { return cmp.Compare(a.Lowest, b.Lowest) })
	o.Lowest, o.Desired = worst.Lowest, worst.Desired
	for _, s := range services {
		if s.Running < s.Desired || w.Loop.Now().Sub(s.LastExit) < 4*crashAfter {
			o.Broken++
		}
	}
}

// Peers is a roll of the same cluster in every way.
type Peers struct {
	Size
	Tried []Peer `json:"tried"`
}

// MeasurePeers tries every contender, and then gives those that are compared an image on which tasks crash.
func MeasurePeers(size Size) (Peers, error) {
	p := Peers{Size: size.complete(), Tried: contenders(size.Hosts)}
	if err := p.check(); err != nil {
		return Peers{}, err
	}
	if p.Pools > 1 || p.Standalone > 0 || p.Services == 0 || p.room() < p.Hosts {
		return Peers{}, fmt.Errorf("the peers roll one pool of at most %d hosts, with services and no standalone tasks", clusterHosts/2)
	}
	for i, peer := range p.Tried {
		var err error
		if p.Tried[i].Good, err = peer.roll(p.Size, compute.Image{}); err != nil {
			return p, err
		}
	}
	for _, peer := range p.compared() {
		o, err := peer.roll(p.Size, compute.Image{TasksCrashAfter: crashAfter})
		if peer.Crashing = &o; err != nil {
			return p, err
		}
	}
	return p, nil
}

// fastest returns nil if no harmless peer passes keep.
func (p Peers) fastest(keep func(Peer) bool) (best *Peer) {
	for i, peer := range p.Tried {
		if keep(peer) && peer.Good.harmless() && (best == nil || peer.Good.Took < best.Good.Took) {
			best = &p.Tried[i]
		}
	}
	return best
}

// compared returns each way at its defaults and at its fastest. Where the defaults work only without protection, it has both.
func (p Peers) compared() []*Peer {
	var peers []*Peer
	for i, peer := range p.Tried {
		atDefaults := p.fastest(func(other Peer) bool { return other.Way == peer.Way && other.Setting == "" })
		atBest := p.fastest(func(other Peer) bool { return other.Way == peer.Way })
		if this := &p.Tried[i]; peer.Setting == "" && !peer.Unprotected || this == atDefaults || this == atBest {
			peers = append(peers, this)
		}
	}
	return peers
}

// overNative is our fastest time over the fastest harmless native one, of the peers that pass keep. It is 0 if either has none.
func (p Peers) overNative(keep func(Peer) bool) float64 {
	own := p.fastest(func(peer Peer) bool { return peer.Way == ours && keep(peer) })
	native := p.fastest(func(peer Peer) bool { return peer.Way != ours && keep(peer) })
	if own == nil || native == nil {
		return 0
	}
	return own.Good.Took / native.Good.Took
}

// Profile lists every setting that was tried.
func (p Peers) Profile() string {
	var all []*Peer
	for i := range p.Tried {
		all = append(all, &p.Tried[i])
	}
	return peerTable(all)
}

func (p Peers) String() string { return peerTable(p.compared()) }
