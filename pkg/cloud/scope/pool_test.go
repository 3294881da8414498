package scope

import "testing"

func TestGrowthIsOrderedOnlyOnce(t *testing.T) {
	pool := Pool{Found: &FoundPool{Shortfall: 2, Counted: map[string]int32{"main": 1}}}
	for name, c := range map[string]struct {
		orders              *Orders
		group               string
		live, desired, want int32
	}{
		"as counted":                      {&Orders{Grow: 2}, "main", 1, 1, 3},
		"some have arrived since":         {&Orders{Grow: 2}, "main", 2, 3, 3},
		"all have, and there is no order": {nil, "main", 3, 3, 3},
		"more have than were ordered":     {&Orders{Grow: 2}, "main", 4, 3, 4},
		"one has died since":              {&Orders{Grow: 2}, "main", 0, 1, 3},
		"a group that was not counted":    {&Orders{Grow: 2}, "next", 0, 0, 2},
	} {
		if size := pool.GracefulSize(c.orders, c.group, c.live, c.desired); size != c.want {
			t.Errorf("%s: the size is %d, and should be %d", name, size, c.want)
		}
	}
}
