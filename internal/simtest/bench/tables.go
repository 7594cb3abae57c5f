package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// block is a part of the report, in Markdown.
type block struct{ name, text string }

func (r Report) blocks() []block {
	return []block{
		{"targets", r.targetTable()}, {"times", r.timeTable()}, {"costs", r.costTable()}, {"quota", r.quotaTable()},
		{"peers", r.Peers.String()}, {"steward", r.stewardTable()}, {"snapshot", r.Snapshot.String() + "\n"}, {"headline", r.headline()},
	}
}

func (r Report) String() string {
	var parts []string
	for _, b := range r.blocks() {
		parts = append(parts, b.text)
	}
	return strings.Join(parts, "\n")
}

func (b block) markers() (begin, end string) {
	return "<!-- BEGIN " + b.name + ": written by make bench -->\n", "<!-- END " + b.name + " -->\n"
}

// Refresh replaces what lies between the markers of each block that a page has, and keeps the prose around them.
func (r Report) Refresh(page string) (string, error) {
	for _, b := range r.blocks() {
		begin, end := b.markers()
		before, rest, begins := strings.Cut(page, begin)
		if _, after, ends := strings.Cut(rest, end); ends {
			page = before + begin + "\n" + b.text + "\n" + end + after
		} else if begins {
			return "", fmt.Errorf("the page lacks the line %q", end)
		}
	}
	return page, nil
}

// headline is for the README.
func (r Report) headline() string {
	minutes := func(hosts int) string {
		rolls := only(r.Runs, func(m Measurement) bool { return m.Operation == roll && m.Hosts == hosts && m.Services == fewServices })
		return whole(slowest(rolls, false).Took / 60)
	}
	overhead, _ := worst(r.Runs, Measurement.overhead)
	share, _ := r.quotaShare()
	return fmt.Sprintf("A roll of 100 hosts takes %s minutes with its canary, and of 2,500 hosts %s. In clusters of up to %s hosts, the\n"+
		"slowest operation takes %.1f times its floor, and none uses more than %.0f %% of an ECS rate limit. The function needs %.0f MB.\n",
		minutes(100), minutes(2500), number(r.maxHosts()), overhead, 100*share, r.Memory.PeakRSS)
}

func (r Report) targetTable() string {
	rows := [][]string{{"Key", "Measure", "Result", "Target", "", "Where"}}
	for _, f := range r.figures() {
		target, state := decimal(f.target), "**Missed**"
		if f.target == 0 {
			target, state = "", ""
		} else if f.met() {
			state = "Met"
		}
		rows = append(rows, []string{"`" + f.key + "`", f.measure, decimal(f.value), target, state, f.where})
	}
	return table(rows)
}

// byRow gathers the runs that differ only in their seed and their waits.
func (r Report) byRow() [][]Measurement {
	var sets [][]Measurement
	for i, m := range r.Runs {
		if i == 0 || m.Operation != r.Runs[i-1].Operation || m.Size != r.Runs[i-1].Size {
			sets = append(sets, nil)
		}
		sets[len(sets)-1] = append(sets[len(sets)-1], m)
	}
	return sets
}

func slowest(runs []Measurement, noWaits bool) (slowest Measurement) {
	for _, m := range runs {
		if m.NoWaits == noWaits && (m.Failure != "" || slowest.Failure == "" && m.Took > slowest.Took) {
			slowest = m
		}
	}
	return slowest
}

func (m Measurement) timeCells() []string {
	switch {
	case m.Failure != "":
		return []string{"**Failed**", "", ""}
	case m.Took == 0:
		return []string{"", "", ""}
	}
	return []string{whole(m.Took), whole(m.Floor), fmt.Sprintf("%.2f", m.overhead())}
}

func (r Report) timeTable() string {
	rows := [][]string{{"Operation", "Hosts", "Services", "Took (s)", "Floor", "Ratio", "Waits off (s)", "Floor", "Ratio"}}
	for _, runs := range r.byRow() {
		rows = append(rows, slices.Concat(runs[0].cells(), slowest(runs, false).timeCells(), slowest(runs, true).timeCells()))
	}
	return table(rows)
}

func (r Report) costTable() string {
	rows := [][]string{{"Operation", "Hosts", "Services", "Tasks a host", "Moves a task", "Calls", "Error replies", "Quota share"}}
	for _, runs := range r.byRow() {
		most := func(measure func(Measurement) float64) float64 {
			value, _ := worst(runs, measure)
			return value
		}
		load, moves := "", ""
		if runs[0].Operation != create && runs[0].Services > 0 {
			load, moves = number(runs[0].TasksPerHost), fmt.Sprintf("%.2f", most(movesPerTask))
		}
		rows = append(rows, append(runs[0].cells(), load, moves, whole(most(callCount)), whole(most(errorCount)), fmt.Sprintf("%.2f", most(quotaShare))))
	}
	return table(rows)
}

// quotaTable has the operations that half the quota slows down for any controller.
func (r Report) quotaTable() string {
	rows := [][]string{{"Operation", "Hosts", "Services", "Necessary calls", "Bound (s)", "Bound over floor", "Took over bound"}}
	for _, runs := range r.byRow() {
		if m := slowest(runs, false); m.HeldBy != "" && m.Failure == "" {
			rows = append(rows, append(m.cells(), m.HeldBy, whole(m.FairFloor), fmt.Sprintf("%.2f", m.FairFloor/m.Floor), fmt.Sprintf("%.2f", m.fairOverhead())))
		}
	}
	return table(rows)
}

func (r Report) stewardTable() string {
	s := r.Steward
	return table([][]string{
		{"Groups", "Longest run (s)", "Last surplus host gone (s)", "Calls", "Error replies", "Quota share"},
		{number(s.Resources), whole(s.LongestRun), whole(s.ScaleIn), number(s.Calls), number(s.Errors), fmt.Sprintf("%.2f", s.QuotaShare)},
	})
}

func peerTable(peers []*Peer) string {
	rows := [][]string{{"Way", "Setting", "Took (s)", "Old hosts gone (s)", "Moves a task", "Lowest running", "With a crashing image"}}
	for _, p := range peers {
		setting, o, crashing := "Defaults", p.Good, ""
		if p.Setting != "" {
			setting = "`" + p.Setting + "`"
		}
		if p.Unprotected {
			setting += ", no termination protection"
		}
		gone := whole(o.Gone)
		if !o.harmless() {
			gone = fmt.Sprintf("`%s`", o.Status)
		}
		for _, kind := range o.Harm {
			gone += ", " + string(kind)
		}
		if c := p.Crashing; c != nil {
			crashing = fmt.Sprintf("`%s` after %s s; lowest %s; %d services stay broken", c.Status, whole(c.Took), number(c.Lowest), c.Broken)
		}
		rows = append(rows, []string{
			p.Way, setting, whole(o.Took), gone, fmt.Sprintf("%.2f", o.MovesPerTask), number(o.Lowest) + " of " + number(o.Desired), crashing,
		})
	}
	return table(rows)
}

// cells name the case in a table. A star marks a cluster with daemons.
func (c Case) cells() []string {
	operation, hosts := c.Operation, number(c.Hosts)
	if c.Pools > 1 {
		operation += fmt.Sprintf(", %d pools", c.Pools)
	}
	if c.Daemons > 0 {
		hosts += "*"
	}
	return []string{operation, hosts, number(c.Services)}
}

func (c Case) label() string {
	text := fmt.Sprintf("%s, %s hosts, %s services", c.cells()[0], number(c.Hosts), number(c.Services))
	if c.NoWaits {
		text += ", waits off"
	}
	return text
}

// table pads the cells, so that it reads well in a terminal too.
func table(rows [][]string) string {
	widths, rule := make([]int, len(rows[0])), make([]string, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell), 1)
			rule[i] = strings.Repeat("-", widths[i])
		}
	}
	var text strings.Builder
	for _, row := range slices.Insert(rows, 1, rule) {
		for i, cell := range row {
			fmt.Fprintf(&text, "| %-*s ", widths[i], cell)
		}
		text.WriteString("|\n")
	}
	return text.String()
}

func number(n int) string { return message.NewPrinter(language.English).Sprintf("%d", n) }

func whole(x float64) string { return number(int(math.Round(x))) }

// decimal has enough places to tell a miss from its target.
func decimal(x float64) string {
	if x >= 100 {
		return whole(x)
	}
	return fmt.Sprint(math.Round(x*1000) / 1000)
}
