package page

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/rehearsal"
	"cfn-ecs-capacity/internal/sim/verdict"
)

func render(t *testing.T, p *Page) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, p.Write(&out))
	return out.String()
}

// history has a service that wants four tasks, and runs these a minute apart.
func history(name string, running ...int) rehearsal.ServiceHistory {
	s := rehearsal.ServiceHistory{ServiceID: compute.ServiceID{Name: name}}
	for i, n := range running {
		now := rehearsal.Tasks{Running: n, Desired: 4}
		s.Tasks = append(s.Tasks, rehearsal.Point[rehearsal.Tasks]{At: time.Duration(i) * time.Minute, Value: now})
		if now.Missing() > s.Dip.Missing() {
			s.Dip = now
		}
	}
	return s
}

func TestEveryNameStaysText(t *testing.T) {
	const markup = `"'></title></svg><script>x</script>`
	op := &Operation{Heading: markup, Ending: markup, Remarks: []string{markup}}
	op.Stack, op.Outcome.Reason = markup, markup
	op.Outcome.Harms = []verdict.Harm{{Kind: verdict.Short, Subject: markup, Detail: markup}}
	op.Outcome.History.Services = []rehearsal.ServiceHistory{history(markup, 4, 1)}
	op.Add(Line{Subject: markup, Text: markup})

	out := render(t, &Page{Title: markup, About: markup, Failure: markup, Operations: []*Operation{op}, Notes: []Notes{{markup, []string{markup}}}})

	assert.NotContains(t, out, "<script")
	assert.Equal(t, 16, strings.Count(out, "&lt;script&gt;x"))
	assert.Contains(t, out, "default-src &#39;none&#39;")
	assert.NotRegexp(t, `https?:|src=|@import`, out)
}

func TestServicesThatSufferedComeFirstAndTheRestAreFolded(t *testing.T) {
	op := &Operation{}
	all := []rehearsal.ServiceHistory{history("idle", 4), history("shallow", 4, 3, 4), history("deep", 4, 1, 4), history("victim", 4, 3, 4)}
	for i := range 196 {
		all = append(all, history(fmt.Sprintf("moved-%03d", i), 4, 5, 4))
	}
	op.Outcome.History.Services, op.Outcome.Harms = all, []verdict.Harm{{Kind: verdict.Killed, Subject: "victim"}}

	assert.Regexp(t, `<b>victim.*<b>deep.*<b>shallow.*<b>moved-000.*<summary>195 more services.*<b>moved-001.*<summary>1 untouched service.*<b>idle`,
		render(t, &Page{Operations: []*Operation{op}}))
}

func TestALongTimelineKeepsItsEnds(t *testing.T) {
	op := &Operation{}
	for i := range 44640 {
		op.Add(Line{Text: strconv.Itoa(i)})
	}
	out := render(t, &Page{Operations: []*Operation{op}})

	assert.Less(t, len(out), 120_000)
	assert.Regexp(t, `<td>9</td></tr></table><details>.*<td>999<.*42640 lines left out.*<td>43640<.*</details>.*<td>44639<`, out)
}

func TestAChartEndsWithTheLastChangeAndDrawsEveryStep(t *testing.T) {
	var o rehearsal.Outcome
	o.Took, o.History.Services = time.Minute, []rehearsal.ServiceHistory{history("web", 4, 1, 4)}
	axis := newTimeAxis(o)

	assert.Equal(t, timeAxis{ended: time.Minute, length: 123 * time.Second, settles: true}, axis)
	assert.Equal(t, "M0 0H487.8V30H975.6V0H1000", steps(chart{axis, 40, 4}, o.History.Services[0].Tasks, running))
}

func TestHiddenValues(t *testing.T) {
	var h Hidden
	h.Add("Env", "prod", false)
	h.Add("Size", "2", false)
	h.Add("Subnets", "subnet-a, subnet-b", false)
	h.Add("Key", `a"b`, true)

	assert.Equal(t, `${Env}-web: 2 products in ${Subnets}; x${Key}y, "${Key}"`, h.from(`prod-web: 2 products in subnet-b; xa"by, "a\"b"`))
}
