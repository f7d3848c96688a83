// Time series charts. All charts share the visible time range, show a tooltip, and zoom on a mouse drag.
import { createHTML, createSVG, getElement, setChildren } from "./dom.js";
import { formatTime } from "./format.js";

const secondsPerDay = 86400;
const tickIntervals = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];

// These are in pixels.
const minTickSpacing = 70;
const timeAxisHeight = 22;
const narrowChartWidth = 600;
const minBarWidth = 1.5;
const minZoomDragDistance = 8;
const tooltipOffset = 14;
const tooltipMargin = 4;

/** @param {number} value */
const clampToUnitInterval = (value) => Math.min(Math.max(value, 0), 1);

/** @param {number} pixels */
const roundCoordinate = (pixels) => Math.round(10 * pixels) / 10;

/** An SVG chart whose x axis is the visible time range of a run. */
export class Chart {
  /**
   * @param {Run} run
   * @param {number} plotHeight The height without the time axis.
   * @param {string} accessibleLabel
   */
  constructor(run, plotHeight, accessibleLabel, topMargin = 8) {
    const width = getElement("cluster-chart").clientWidth;
    this.run = run;
    this.left = width < narrowChartWidth ? 64 : 76;
    this.right = width - 6;
    this.top = topMargin;
    this.bottom = topMargin + plotHeight;
    this.maxValue = 1;
    const height = this.bottom + timeAxisHeight;
    this.root = createSVG("svg", { class: "chart", width, height, role: "img", "aria-label": accessibleLabel });
    this.#drawTimeAxis();
  }

  /**
   * Returns the x coordinate of time, clamped to the plot.
   * @param {number} time
   */
  computeX(time) {
    const { visibleStart, visibleEnd } = this.run;
    const fraction = clampToUnitInterval((time - visibleStart) / (visibleEnd - visibleStart));
    return roundCoordinate(this.left + fraction * (this.right - this.left));
  }

  /**
   * Returns the y coordinate of value, clamped to the top of the plot.
   * @param {number} value
   */
  computeY(value) {
    const fraction = Math.min(value / this.maxValue, 1);
    return roundCoordinate(this.bottom - fraction * (this.bottom - this.top));
  }

  /** @type {(tag: string, attributes: Attributes, text?: string) => SVGElement} */
  addElement(tag, attributes, text) {
    return this.root.appendChild(createSVG(tag, attributes, text));
  }

  /** @type {(y: number, label: string) => void} */
  drawLeftLabel(y, label) {
    this.addElement("text", { class: "tick", x: this.left - 6, y, "text-anchor": "end" }, label);
  }

  #drawTimeAxis() {
    const { visibleStart, visibleEnd } = this.run;
    const minInterval = ((visibleEnd - visibleStart) * minTickSpacing) / (this.right - this.left);
    const wholeDays = Math.ceil(minInterval / secondsPerDay) * secondsPerDay;
    const interval = tickIntervals.find((candidate) => candidate >= minInterval) ?? wholeDays;
    for (let time = Math.ceil(visibleStart / interval) * interval; time <= visibleEnd; time += interval) {
      const x = this.computeX(time);
      const anchor = x > this.right - 24 ? "end" : "middle"; // A centered label would overflow the right edge.
      this.addElement("path", { class: "grid", d: `M${x} ${this.top}V${this.bottom + 4}` });
      this.addElement("text", { class: "tick", x, y: this.bottom + 16, "text-anchor": anchor }, formatTime(time));
    }
  }

  /**
   * Sets the value at the top of the plot, and draws the value axis.
   * @param {number} maxValue
   * @param {(value: number) => string} formatValue
   * @param {number} base The tick interval is a small multiple of a power of base.
   */
  drawValueAxis(maxValue, formatValue, base) {
    this.maxValue = Math.max(maxValue, 1);
    const power = base ** Math.floor(Math.log(this.maxValue / 2) / Math.log(base));
    const multiple = [1, 2, 5].find((candidate) => candidate * power * 4 > this.maxValue) ?? 10;
    const interval = Math.max(1, power * multiple);
    for (let value = 0; value <= this.maxValue; value += interval) {
      const y = this.computeY(value);
      this.addElement("path", { class: "grid", d: `M${this.left} ${y}H${this.right}` });
      this.drawLeftLabel(y + 4, value ? formatValue(value) : "0");
    }
  }

  /**
   * Draws a series as a step line, or as the area under that line.
   * @param {"line" | "area"} shape
   * @param {string} className
   * @param {number[]} values
   * @param {number} bucketWidth
   */
  drawSeries(shape, className, values, bucketWidth) {
    const firstBucket = Math.floor(this.run.visibleStart / bucketWidth);
    const visibleValues = sliceVisibleBuckets(this.run, values, bucketWidth);
    if (visibleValues.length === 0) return;
    let path = `M${this.left} ${this.computeY(visibleValues[0])}`;
    visibleValues.forEach((value, i) => {
      if (value === visibleValues[i - 1]) return;
      path += `H${this.computeX((firstBucket + i) * bucketWidth)}V${this.computeY(value)}`;
    });
    path += `H${this.computeX(this.run.end_s)}`;
    if (shape === "area") path += `V${this.bottom}H${this.left}Z`;
    this.addElement("path", { class: `${shape} ${className}`, d: path });
  }

  /**
   * Draws an interval as a horizontal bar, if any part of it is visible.
   * @type {(className: string, startTime: number, endTime: number, y: number, height: number) => void}
   */
  drawBar(className, startTime, endTime, y, height) {
    if (endTime < this.run.visibleStart || startTime > this.run.visibleEnd) return;
    const x = this.computeX(startTime);
    const width = Math.max(this.computeX(endTime) - x, minBarWidth);
    this.addElement("rect", { class: className, x, y, width, height });
  }

  /**
   * Adds the cursor, the tooltip and drag-to-zoom, and returns the finished SVG element.
   * @param {(time: number, y: number) => TooltipLine[]} getTooltipLines
   */
  finishWithTooltip(getTooltipLines) {
    const cursor = this.addElement("rect", { class: "cursor", y: this.top, height: this.bottom - this.top, width: 0 });
    /** @type {number | undefined} */
    let dragStartTime;
    /** @param {PointerEvent} event */
    const handlePointerEvent = (event) => {
      const { time, y } = this.#locatePointer(event);
      if (event.type === "pointerdown" && event.pointerType === "mouse") dragStartTime = time;
      const anchorX = this.computeX(dragStartTime ?? time);
      const pointerX = this.computeX(time);
      const dragDistance = Math.abs(anchorX - pointerX);
      cursor.setAttribute("x", String(Math.min(anchorX, pointerX)));
      cursor.setAttribute("width", String(dragDistance || 1));
      showTooltip(event, [`At ${formatTime(time)}`, ...getTooltipLines(time, y)]);
      if (event.type !== "pointerup" || dragStartTime === undefined) return;
      if (dragDistance > minZoomDragDistance) {
        const timeRange = [Math.min(dragStartTime, time), Math.max(dragStartTime, time)];
        document.dispatchEvent(new CustomEvent("zoom", { detail: timeRange }));
      }
      dragStartTime = undefined;
    };
    this.root.onpointermove = handlePointerEvent;
    this.root.onpointerdown = handlePointerEvent;
    this.root.onpointerup = handlePointerEvent;
    this.root.onpointerleave = (event) => {
      dragStartTime = undefined;
      cursor.setAttribute("width", "0");
      getElement("tooltip").hidden = event.pointerType === "mouse"; // After a touch, the tooltip stays visible.
    };
    return this.root;
  }

  /** @param {PointerEvent} event */
  #locatePointer(event) {
    const { visibleStart, visibleEnd } = this.run;
    const bounds = this.root.getBoundingClientRect();
    const fraction = clampToUnitInterval((event.clientX - bounds.left - this.left) / (this.right - this.left));
    return { time: visibleStart + fraction * (visibleEnd - visibleStart), y: event.clientY - bounds.top };
  }
}

/** @type {(event: PointerEvent, lines: TooltipLine[]) => void} */
function showTooltip(event, lines) {
  const lineElements = lines.map((line) => line && createHTML("div", {}, line));
  const tooltip = setChildren("tooltip", lineElements);
  tooltip.hidden = false;
  const maxLeft = document.documentElement.clientWidth - tooltip.offsetWidth - tooltipMargin;
  tooltip.style.left = `${Math.max(tooltipMargin, Math.min(event.clientX + tooltipOffset, maxLeft))}px`;
  tooltip.style.top = `${Math.max(tooltipMargin, event.clientY - tooltip.offsetHeight - tooltipOffset)}px`;
}

/** @type {(run: Run, values: number[], bucketWidth: number) => number[]} */
export function sliceVisibleBuckets(run, values, bucketWidth) {
  return values.slice(Math.floor(run.visibleStart / bucketWidth), Math.ceil(run.visibleEnd / bucketWidth));
}

/** @type {(run: Run, bucketWidth: number, ...series: number[][]) => number} */
export function findVisibleMax(run, bucketWidth, ...series) {
  return Math.max(0, ...series.flatMap((values) => sliceVisibleBuckets(run, values, bucketWidth)));
}

/** @type {(values: number[], bucketWidth: number, time: number) => number} */
export function getBucketValue(values, bucketWidth, time) {
  return values[Math.min(Math.floor(time / bucketWidth), values.length - 1)] ?? 0;
}

/** @type {(left: number[], right: number[]) => number[]} */
export const addSeries = (left, right) => left.map((value, i) => value + right[i]);

/** @type {(run: Run, time: number) => boolean} */
export const isTimeVisible = (run, time) => run.visibleStart <= time && time <= run.visibleEnd;

/**
 * Returns the maximum time between the pointer and a marker that its tooltip includes.
 * @param {Run} run
 */
export const computeHoverTolerance = (run) => (run.visibleEnd - run.visibleStart) / 150;
