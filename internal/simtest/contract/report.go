package contract

import (
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
)

// Result counts a suite's tests.
type Result struct{ Passed, Skipped, Failed int }

func (r Result) String() string {
	return fmt.Sprintf("%d passed, %d skipped, %d failed", r.Passed, r.Skipped, r.Failed)
}

var taggingTests = []string{"contract_create_taggable", "contract_update_tag_updatable"}

// judge reads pytest's JUnit report. cfn test succeeds however many tests it skips, so a skip is a failure here,
// but for the tagging tests of a type without tags.
func judge(report []byte, taggable bool) (Result, error) {
	var parsed struct {
		Cases []struct {
			Name    string    `xml:"name,attr"`
			Failure *struct{} `xml:"failure"`
			Error   *struct{} `xml:"error"`
			Skipped *struct{} `xml:"skipped"`
		} `xml:"testsuite>testcase"`
	}
	var result Result
	err := xml.Unmarshal(report, &parsed)
	for _, c := range parsed.Cases {
		switch {
		case c.Failure != nil || c.Error != nil:
			result.Failed++
			err = errors.Join(err, fmt.Errorf("%s failed", c.Name))
		case c.Skipped == nil:
			result.Passed++
		default:
			result.Skipped++
			if taggable || !slices.Contains(taggingTests, c.Name) {
				err = errors.Join(err, fmt.Errorf("%s was skipped", c.Name))
			}
		}
	}
	if result.Passed == 0 {
		err = errors.Join(err, errors.New("no test passed"))
	}
	return result, err
}
