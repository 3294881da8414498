package front

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// SetPageSize makes EC2's listings in a region come in short pages, as AWS is free to do.
func (f *Front) SetPageSize(account, region string, size int) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.regionAt(place{account, region}).pageSize = size
}

// page cuts EC2's listings into pages.
func page(c *call, next handler) *reply {
	listed := kindDescribedBy(c)
	if listed == nil || c.service != ec2Service || !c.form.Has("MaxResults") {
		return next(c)
	}
	size, _ := strconv.Atoi(c.form.Get("MaxResults")) // Anything else is zero, which is refused.
	if most := cmp.Or(map[string]int{"DescribeRouteTables": 100, "DescribeLaunchTemplates": 200}[c.action], 1000); size < 5 || size > most {
		return c.refuse("InvalidParameterValue", "MaxResults must be from 5 to %d.", most)
	}
	if slices.ContainsFunc(c.names(), func(name string) bool { return strings.HasSuffix(name, "Id.1") }) {
		return c.refuse("InvalidParameterCombination", "IDs cannot be used with MaxResults.")
	}
	size = min(size, cmp.Or(c.region.pageSize, size))
	start, _ := strconv.Atoi(c.form.Get("NextToken")) // No token is the start.
	c.form.Del("MaxResults")
	c.form.Del("NextToken")
	answer := next(c)
	if !answer.ok() {
		return answer
	}
	for _, set := range answer.xml().children {
		if total := len(set.children); total > 0 {
			set.children = set.children[min(start, total):min(start+size, total)]
			if start+size < total {
				answer.xml().put(leaf("nextToken", strconv.Itoa(start+size)))
			}
			break
		}
	}
	return answer
}
