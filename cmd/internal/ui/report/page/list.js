// Filtering and pagination of long lists.
import { getElement, getInput } from "./dom.js";
import { formatNumber } from "./format.js";

const maxItemsWithoutFilter = 6;

/**
 * Returns the items to display, and updates the list's controls. The page must have the button LISTID-more, whose
 * data-limit is the maximum item count. With getSearchText, it must also have the input LISTID-filter.
 * @template T
 * @param {string} listId
 * @param {T[]} items
 * @param {(item: T) => string} [getSearchText]
 */
export function selectVisibleItems(listId, items, getSearchText) {
  let matches = items;
  if (getSearchText) {
    const filterInput = getInput(`${listId}-filter`);
    const query = filterInput.value.trim().toLowerCase();
    filterInput.hidden = !query && items.length <= maxItemsWithoutFilter;
    if (query) matches = items.filter((item) => getSearchText(item).toLowerCase().includes(query));
  }
  const moreButton = getElement(`${listId}-more`);
  const limit = Number(moreButton.dataset.limit);
  moreButton.hidden = matches.length <= limit;
  moreButton.textContent = `Show more (${formatNumber(limit)} of ${formatNumber(matches.length)} shown)`;
  return matches.slice(0, limit);
}

/**
 * Returns a notice if the page's data includes fewer than totalCount items. criterion says which ones it includes.
 * @type {(includedCount: number, totalCount: number, criterion: string) => string}
 */
export function describeTruncation(includedCount, totalCount, criterion) {
  if (includedCount >= totalCount) return "";
  return `This page includes ${formatNumber(includedCount)} of ${formatNumber(totalCount)}: ${criterion}.`;
}
