package packing

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "500") != nil {
		os.Exit(2)
	}
	m.Run()
}

func hostSet(count int, free Amounts) HostSet { return HostSet{Host{Free: free}, count} }

func demand(count int, needs Amounts) Demand { return Demand{Task: Task{Needs: needs}, Count: count} }

func TestShortagesSayWhatIsLacking(t *testing.T) {
	web, large, http := Amounts{512, 1024}, Amounts{2048, 8000, 0, 2}, []Port{{Number: 80}}
	with := func(d Demand, change func(*Demand)) []Demand {
		change(&d)
		return []Demand{d}
	}
	for want, c := range map[string]struct {
		demands []Demand
		hosts   HostSet
	}{
		"no host would be left":                               {[]Demand{demand(1, web)}, hostSet(0, large)},
		"each needs 1024 MiB of memory, and no host":          {[]Demand{demand(1, web)}, hostSet(9, Amounts{2048, 1023})},
		"each needs 1 GPU, and no host":                       {[]Demand{demand(1, Amounts{0, 1, 1})}, hostSet(9, large)},
		"9 tasks each need 512 CPU units, and the hosts":      {[]Demand{demand(9, web)}, hostSet(2, large)},
		"5 tasks each need 1 network interface, and":          {[]Demand{demand(5, Amounts{1, 1, 0, 1})}, hostSet(2, large)},
		"3 tasks each need 5000 MiB":                          {[]Demand{demand(1, Amounts{0, 5000}), demand(2, Amounts{0, 5001})}, hostSet(2, large)},
		"need 8001 MiB of memory in all":                      {[]Demand{demand(1, Amounts{9, 3000}), demand(1, Amounts{0, 5001})}, hostSet(1, large)},
		"3 tasks need the host port 80, and 2 hosts":          {with(demand(3, web), func(d *Demand) { d.Ports = http }), hostSet(2, large)},
		"3 tasks each need a host of their own":               {with(demand(3, web), func(d *Demand) { d.Distinct = true }), hostSet(2, large)},
		"no host of the capacity provider blue would be left": {with(demand(1, web), func(d *Demand) { d.Providers = []string{"blue"} }), hostSet(2, large)},
		"no host would meet the constraint attribute:a":       {with(demand(1, web), func(d *Demand) { d.MemberOf = []string{"attribute:a exists"} }), hostSet(2, large)},
		"no host would have the attribute efs":                {with(demand(1, web), func(d *Demand) { d.Attributes = []string{"efs"} }), hostSet(2, large)},
	} {
		shortages := Shortages(c.demands, []HostSet{c.hosts})
		require.NotEmpty(t, shortages, want)
		assert.Contains(t, shortages[0].Lacks, want)
	}
}

func drawDemand(t *rapid.T) Demand {
	d := demand(0, Amounts{rapid.IntRange(0, 4).Draw(t, "cpu"), rapid.IntRange(1, 6).Draw(t, "memory"), rapid.IntRange(0, 4).Draw(t, "gpu") / 4})
	d.Ports = rapid.SampledFrom([][]Port{nil, nil, {{Number: 80}}, {{Number: 80}, {Number: 443}}}).Draw(t, "ports")
	d.Providers = rapid.SampledFrom([][]string{nil, {"blue"}, {"blue", "green"}}).Draw(t, "providers")
	d.MemberOf = rapid.SampledFrom([][]string{nil, nil, {"arm"}}).Draw(t, "constraints")
	d.Distinct = rapid.IntRange(0, 4).Draw(t, "distinct") == 0
	return d
}

func drawHostSet(t *rapid.T) HostSet {
	room := hostSet(1, Amounts{rapid.IntRange(0, 12).Draw(t, "cpu"), rapid.IntRange(0, 16).Draw(t, "memory"), rapid.IntRange(0, 2).Draw(t, "gpu")})
	room.Provider = rapid.SampledFrom([]string{"", "blue", "green"}).Draw(t, "provider")
	room.MemberOf = map[string]bool{"arm": rapid.Bool().Draw(t, "arm")}
	return room
}

// place puts one more task of the demand in the room if it goes there, by rules of its own.
func place(d *Demand, room *HostSet, distinct map[*HostSet]bool) bool {
	ok := (!d.Distinct || !distinct[room]) && (d.MemberOf == nil || room.MemberOf["arm"]) && !overlap(d.Ports, room.TakenPorts) &&
		(d.Providers == nil || room.Provider == "blue" || room.Provider == "green" && len(d.Providers) == 2)
	free := room.Free
	for resource, need := range d.Needs {
		free[resource] -= need
		ok = ok && free[resource] >= 0
	}
	if ok {
		d.Count, room.Free, room.TakenPorts, distinct[room] = d.Count+1, free, append(room.TakenPorts, d.Ports...), true
	}
	return ok
}

func TestTasksThatHaveBeenPlacedAreNeverShort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		demands, empty := rapid.SliceOfN(rapid.Custom(drawDemand), 1, 4).Draw(t, "demands"), rapid.SliceOfN(rapid.Custom(drawHostSet), 1, 5).Draw(t, "rooms")
		filled, distinct := append([]HostSet{}, empty...), map[int]map[*HostSet]bool{0: {}, 1: {}, 2: {}, 3: {}}
		for range 60 {
			i := rapid.IntRange(0, len(demands)-1).Draw(t, "task")
			place(&demands[i], &filled[rapid.IntRange(0, len(filled)-1).Draw(t, "room")], distinct[i])
		}
		require.Empty(t, Shortages(demands, empty))
	})
}

func TestOneTaskMoreThanFitsIsShort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, empty := drawDemand(t), rapid.SliceOfN(rapid.Custom(drawHostSet), 0, 5).Draw(t, "rooms")
		for _, room := range empty {
			for distinct := map[*HostSet]bool{}; place(&d, &room, distinct); {
				require.Empty(t, Shortages([]Demand{d}, empty))
			}
		}
		d.Count++
		require.Len(t, Shortages([]Demand{d}, empty), 1)
	})
}
