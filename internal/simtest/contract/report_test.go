package contract

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func report(cases string) []byte {
	return []byte("<testsuites><testsuite>" + cases + "</testsuite></testsuites>")
}

func TestOnlyTheTaggingTestsOfATypeWithoutTagsMayBeSkipped(t *testing.T) {
	const passed = `<testcase name="contract_create_read"/>`
	const untagged = `<testcase name="contract_create_taggable"><skipped/></testcase>`
	result, err := judge(report(passed+untagged), false)
	require.NoError(t, err)
	assert.Equal(t, Result{Passed: 1, Skipped: 1}, result)

	_, err = judge(report(passed+untagged), true)
	assert.ErrorContains(t, err, "contract_create_taggable was skipped")

	for want, cases := range map[string]string{
		"a was skipped":  passed + `<testcase name="a"><skipped/></testcase>`,
		"b failed":       passed + `<testcase name="b"><failure/></testcase>`,
		"c failed":       passed + `<testcase name="c"><error/></testcase>`,
		"no test passed": "",
	} {
		_, err = judge(report(cases), false)
		assert.ErrorContains(t, err, want)
	}
}
