package cloudstack

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"strconv"
	"time"
)

const (
	listAttempts = 3
	// pagingAfterTimeout is how long lists are paged once a whole one has timed out.
	pagingAfterTimeout = time.Hour
	// maxListLength bounds the memory that a server can make us spend on one list.
	maxListLength = 100_000
)

// row is an element of a list.
type row interface {
	// identity is the row's ID and, if it has one, its name.
	identity() Ref
}

// listAll returns a complete list, or an error. With IncompleteList it also
// returns the rows of its last attempt.
func listAll[T row](ctx context.Context, c *Client, params url.Values) (items []T, err error) {
	for attempt := range listAttempts {
		// A server that always falls short of its count may be one that ignores the wish for a whole list.
		if items, err = listOnce[T](ctx, c, params, attempt < listAttempts-1); KindOf(err) != IncompleteList {
			break
		}
	}
	return items, err
}

// listOnce asks for everything in one reply, and pages only if it must. One
// reply is cheaper, and safer: a deletion and a creation between two pages hide
// a row while leaving the count as it was.
func listOnce[T row](ctx context.Context, c *Client, params url.Values, mayBeWhole bool) ([]T, error) {
	items, count, whole, err := firstPage[T](ctx, c, params, mayBeWhole)
	if err != nil || len(items) >= count {
		return items, err
	}
	if count > maxListLength {
		return nil, errorf(Internal, "%s has more than %d results", params.Get("command"), maxListLength)
	}
	incomplete := errorf(IncompleteList, "%s: the list changed while its pages were being read", params.Get("command"))
	if whole {
		// The count is a second query, which also sees what was created after the first.
		return items, incomplete
	}

	// What the server chose to send is the page size that it allows.
	size := len(items)
	for page := 2; size > 0 && len(items) < count; page++ {
		more, newCount, err := listPage[T](ctx, c, params, pageOf(page, size))
		if err != nil {
			return nil, err
		}
		if newCount != count || len(more) == 0 {
			return items, incomplete
		}
		items = append(items, more...)
	}
	seen := make(map[Ref]bool, len(items))
	for _, item := range items {
		seen[item.identity()] = true
	}
	if len(seen) != count || len(items) != count {
		return items, incomplete
	}
	return items, nil
}

func firstPage[T row](ctx context.Context, c *Client, params url.Values, mayBeWhole bool) (items []T, count int, whole bool, err error) {
	if e := c.endpoint; mayBeWhole && !e.limitsLists.Load() && time.Now().Unix() >= e.pagesUntil.Load() {
		items, count, err = listPage[T](ctx, c, params, url.Values{"pagesize": {"-1"}})
		switch {
		case refusesPageSize(err):
			e.limitsLists.Store(true)
		case errors.Is(err, errTimedOut):
			// The caller has waited long enough, so it is the next look that pages.
			e.pagesUntil.Store(time.Now().Add(pagingAfterTimeout).Unix())
			fallthrough
		case !errors.Is(err, errReplyTooLarge):
			return items, count, true, err
		}
	}
	items, count, err = listPage[T](ctx, c, params, nil)
	return items, count, false, err
}

func pageOf(page, size int) url.Values {
	return url.Values{"page": {strconv.Itoa(page)}, "pagesize": {strconv.Itoa(size)}}
}

func listPage[T row](ctx context.Context, c *Client, params, paging url.Values) ([]T, int, error) {
	params = maps.Clone(params)
	maps.Copy(params, paging)
	r, err := c.call(ctx, params)
	if err != nil {
		return nil, 0, err
	}
	return rows[T](r)
}

// onePage returns a part of a list that may grow with the cloud, and the length of the whole. Pages count from 1.
// The first is shorter than asked for if the server allows no more.
func onePage[T row](ctx context.Context, c *Client, params url.Values, page, size int) (items []T, count int, err error) {
	items, count, err = listPage[T](ctx, c, params, pageOf(page, size))
	if page == 1 && refusesPageSize(err) {
		return listPage[T](ctx, c, params, nil)
	}
	return items, count, err
}

// listCatalog lists things to look a name up in. It settles for an incomplete
// list: some of these commands count rows that they then hide, and a miss here
// only delays a create.
func listCatalog[T row](ctx context.Context, c *Client, params url.Values) ([]T, error) {
	items, err := listAll[T](ctx, c, params)
	if KindOf(err) == IncompleteList && len(items) > 0 {
		return items, nil
	}
	return items, err
}
