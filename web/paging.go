package web

const (
	defaultPageSize = 50
	largestPageSize = 500
)

// paging is the part of a query that pages back through a list by id.
type paging struct {
	Before int64 `json:"before,omitempty" doc:"The next of the page before."`
	Limit  int   `json:"limit,omitempty" doc:"At most 500. Default: 50."`
}

func pageSize(limit int) (int, error) {
	switch {
	case limit == 0:
		return defaultPageSize, nil
	case limit > largestPageSize:
		return 0, invalid("limit is at most %d; follow next for more.", largestPageSize)
	default:
		return limit, nil
	}
}

// fetchPage asks for one item more than a page holds, to learn whether there is
// another. If so, next is the id of this page's last item.
func fetchPage[T any](limit int, id func(T) int64, fetch func(limit int) ([]T, error)) (items []T, next int64, err error) {
	size, err := pageSize(limit)
	if err != nil {
		return nil, 0, err
	}
	if items, err = fetch(size + 1); len(items) > size {
		items, next = items[:size], id(items[size-1])
	}
	return list(items), next, err
}

// last returns no more than the last n items.
func last[T any](items []T, n int) []T { return list(items[max(0, len(items)-n):]) }
